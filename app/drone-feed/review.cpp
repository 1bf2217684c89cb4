// Serves the page for a sightings folder, with no camera or Coral.
#include <csignal>

#include "app/drone-feed/commands.h"
#include "app/drone-feed/search/journal.h"
#include "plugins/vision/text.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUsualAddress = "127.0.0.1:8080";
constexpr std::chrono::seconds kTimeToStop(8);

/// The runs, and the one whose search is shown first.
std::pair<Runs, int> runs_at(const fs::path& given) {
  if (const std::string problem = why_unreadable(given); !problem.empty()) refuse(problem);
  const fs::path folder = fs::canonical(given);
  if (const std::vector<int> numbers = Runs{folder}.numbers(); !numbers.empty())
    return {{folder}, numbers.back()};
  if (!is_journal(folder / kJournalFile)) {
    refuse(given.string(), " holds no runs. Give --review the folder of --sightings, which has ",
           "folders such as 0001 in it");
  }
  const int number = vision::parse_number(folder.filename().string()).value_or(0);
  if (number == 0 || run_folder_name(number) != folder.filename()) {
    refuse(given.string(), " is one run, whose folder must be named by its number, such as 0001");
  }
  return {{folder.parent_path()}, number};
}

}  // namespace

int review(Program& program, const CommandLine& line, Settings settings) {
  const auto [runs, run] = runs_at(line.review);
  try {
    program.searches.review(runs, run);
  } catch (const Error& error) {
    refuse("cannot open ", runs.path_of(run).string(), ": ", error.what());
  }
  settings.given["sightings.folder"] = runs.folder;
  settings.given.erase("source.wait");
  settings.given.try_emplace("web.listen", kUsualAddress);
  const Plan plan = program.plan_review(settings);
  if (plan.parts.back().tag != "page") refuse("--review serves the page, so --web cannot be off");
  const auto quit = [] { Loop::main().quit(); };
  const Watch watches[] = {
      watch_signal(SIGINT, quit), watch_signal(SIGTERM, quit), watch_signal(SIGHUP, quit),
      line.duration_seconds > 0 ? watch_interval(from_seconds(line.duration_seconds), quit)
                                : nullptr};
  program.live.begin(line.origin, settings);
  program.crew.hire(plan);
  say("Review:    ", runs.folder.string(), ", until Ctrl-C");
  Loop::main().run();
  program.crew.finish(uptime() + kTimeToStop);
  program.check_for_losses(settings);
  return 0;
}

}  // namespace tpu::feed
