#include "app/drone-feed/config/command_line.h"

#include <iostream>
#include <map>

#include "app/common/command_line.h"
#include "app/common/service.h"
#include "app/drone-feed/base/log.h"

namespace tpu::feed {
namespace {

/// What a timer of 32 bits of milliseconds can count.
constexpr int kLongestSeconds = 4'000'000;

constexpr const char* kFooter = R"(Flags override the file, whose keys --list-keys describes.

Signals:
  SIGINT, SIGTERM  Close the recording and stop
  SIGHUP           Read the file again, and apply what can change with no gap in the video
  SIGUSR1          Print the counts of frames, inferences, faults and viewers

Files:
  /etc/tpuinfer/drone-feed.toml  The service's configuration
  /usr/share/tpuinfer/profiles   Configurations to start from, one for each board
  /var/lib/drone-feed            Where the service may write its recordings
  /usr/share/doc/tpuinfer        The full manual

Exit status:
  0, or 1 for a failure or a mistake in the file, or 2 for wrong usage.
  With --once, 130 or 143 if SIGINT or SIGTERM cut the run short.

Examples:
  $ drone-feed --source demo
  $ drone-feed --source demo --web 127.0.0.1:8080 --sightings seen
  $ drone-feed --review seen
  $ drone-feed --source flight.mp4 --backend sim
  $ drone-feed --source flight.mp4 --once --output annotated.mp4
  $ drone-feed --classes person --record clips --udp 127.0.0.1:5602)";

constexpr const char* kAboutKeys =
    "The configuration file is TOML, and begins with \"version = 1\". Every other key is "
    "optional.\n"
    "Text goes in quotes, and relative paths start at the file's folder.\n"
    "\"drone-feed --config FILE --check\" reports each mistake with its line.\n";

void print_keys(const Keys& keys) {
  std::cout << kAboutKeys;
  std::map<std::string, std::string> sections;
  for (const Key& key : keys) {
    if (key.section().empty()) continue;
    sections[key.section()] +=
        concat("  ", key.leaf(), "  ", key.help,
               key.unset.empty() ? "" : " (default: " + key.unset + ")", "\n");
  }
  for (const auto& [section, lines] : sections)
    std::cout << "\nUnder [" << section << "]:\n" << lines;
}

/// Several keys may share a flag.
void take_flag(SettingsOrigin& origin, std::string_view name, const std::string& given) try {
  for (const Key& key : origin.keys) {
    if (!key.flag.name || key.flag.name != name) continue;
    Settings trial;
    origin.flags.emplace_back([key, given](Settings& settings) {
      const auto value = key.flag.prepare ? key.flag.prepare(settings, given) : given;
      if (value) key.rule.check(settings.given[key.name] = *value);
    })(trial);
  }
} catch (const Error& error) {
  throw CLI::ValidationError(std::string(name), error.what());
}

void declare_flag(CLI::App& app, SettingsOrigin& origin, const Key& key) {
  const Flag& flag = key.flag;
  if (!flag.name || app.get_option_no_throw(flag.name)) return;
  const std::string help = flag.help ? flag.help : key.help;
  const auto take = [&](const std::string& value) { take_flag(origin, flag.name, value); };
  if (key.rule.kind == ValueKind::kSwitch) {
    app.add_flag_callback(flag.name, std::bind_front(take, flag.value), help);
  } else {
    app.add_option_function<std::string>(flag.name, take, help)
        ->type_name(flag.value ? flag.value : join(key.rule.choices, "|"))
        ->default_str(key.unset);
  }
}

void set_duration(CommandLine& line, double seconds) {
  if (!(seconds > 0 && seconds <= kLongestSeconds)) {
    throw CLI::ValidationError(
        "--duration", concat("it must be above 0 and at most ", kLongestSeconds, " seconds"));
  }
  line.duration_seconds = seconds;
}

void declare_flags(CLI::App& app, CommandLine& line) {
  app.name("drone-feed");
  app.description(
      "Runs a camera through a Coral Edge TPU and streams the annotated picture as H.264.");
  app.footer(kFooter)->formatter(std::make_shared<HelpFormat>());
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.set_version_flag("--version", "drone-feed " TPUINFER_VERSION);
  const auto set_file = [&line](const std::string& file) { line.origin.file = file; };
  app.add_option_function<std::string>("--config", set_file,
                                       "A TOML file, such as one of the board profiles")
      ->type_name("FILE");
  CLI::Option* check =
      app.add_flag("--check", line.check, "Validate the settings, say what is ready and exit");
  app.add_flag("--pipelines", line.shows_pipelines, "With --check: also print the pipelines")
      ->needs(check);
  app.add_flag("--list-keys")->description("Describe the configuration file's keys and exit");
  for (const Key& key : line.origin.keys) declare_flag(app, line.origin, key);
  const auto take_once = [&line] {
    line.origin.flags.insert(line.origin.flags.begin(), [](Settings& settings) {
      settings.once = true;
      // A profile's folder is for the service's flights. --sightings, which comes later, may name
      // it.
      if (belongs_to_service(settings.text("sightings.folder")))
        settings.given.erase("sightings.folder");
    });
  };
  CLI::Option* once = app.add_flag_callback(
      "--once", take_once,
      "Go through a file or a folder of recordings once, every frame, and count what it shows");
  app.add_option("--output", line.output, "With --once: write the annotated video, as MP4")
      ->type_name("FILE")
      ->needs(once);
  app.add_option("--review", line.review,
                 "Serve the page for a sightings folder, to judge it with no camera or Coral")
      ->type_name("DIR")
      ->check([](const std::string& folder) { return folder.empty() ? "it needs a folder" : ""; })
      ->excludes(once, "--check", "--source", "--sightings");
  const auto take_duration = [&line](double seconds) { set_duration(line, seconds); };
  app.add_option_function<double>(
         "--duration", take_duration,
         "Stop this long after the first picture; with --once, in the video's own time")
      ->type_name("SECONDS");
}

}  // namespace

CommandLine parse_command_line(Keys keys, int count, char** arguments) {
  CommandLine line{{std::move(keys)}};
  CLI::App app;
  declare_flags(app, line);
  try {
    app.parse(count, arguments);
    if (app.count("--list-keys")) {
      print_keys(line.origin.keys);
      line.exit_status = 0;
    }
  } catch (const CLI::Success& request) {
    line.exit_status = app.exit(request);
  } catch (const CLI::ParseError& error) {
    print_error(error.what());
    print_error("run drone-feed --help for the options");
    line.exit_status = kWrongUsage;
  }
  return line;
}

}  // namespace tpu::feed
