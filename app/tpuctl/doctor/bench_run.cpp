#include "app/tpuctl/doctor/bench_run.h"

#include <unistd.h>

#include <fstream>
#include <map>
#include <sstream>

#include "app/tpuctl/cli/signals.h"
#include "app/tpuctl/doctor/child.h"
#include "plugins/vision/text.h"

namespace tpu::ctl {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

/// It is on a disk, as the recordings are, where /tmp may be in memory.
class BenchFolder {
 public:
  BenchFolder() {
    if (!mkdtemp(path_.data())) fail(ErrorCode::kIo, "cannot make a folder in /var/tmp");
  }
  BenchFolder(const BenchFolder&) = delete;
  BenchFolder& operator=(const BenchFolder&) = delete;
  ~BenchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  std::string operator/(const char* name) const { return path_ + '/' + name; }

 private:
  std::string path_ = "/var/tmp/tpuctl-XXXXXX";
};

double figure_at(const std::vector<std::string_view>& fields, size_t index) {
  return index < fields.size() ? vision::parse_real(fields[index]).value_or(0) : 0;
}

/// What a process and the whole computer have used so far, in seconds of a processor.
struct Usage {
  struct Thread {
    std::string name;
    double user = 0, system = 0;
  };

  explicit Usage(pid_t process) {
    const Computer here;
    const fs::path folder = concat("/proc/", process);
    const double tick = 1.0 / sysconf(_SC_CLK_TCK);
    for (const fs::path& task : here.list(folder / "task")) {
      const std::string line = here.text(task / "stat");
      // The fields follow the name, which is in brackets and may hold anything.
      const auto fields = vision::split(std::string_view(line).substr(line.rfind(')') + 1), " ");
      threads[task] = {here.text(task / "comm"), figure_at(fields, 11) * tick,
                       figure_at(fields, 12) * tick};
    }
    const std::string totals = here.text("/proc/stat"), status = here.text(folder / "status");
    const auto fields = vision::split(totals, " \n");
    for (const size_t busy_field : {1, 2, 3, 6, 7}) busy += figure_at(fields, busy_field) * tick;
    interrupts = figure_at(fields, std::ranges::find(fields, "intr") - fields.begin() + 1);
    const auto memory = vision::split(status, " \t\n");
    resident_kilobytes =
        figure_at(memory, std::ranges::find(memory, "VmRSS:") - memory.begin() + 1);
  }

  Clock::time_point time = Clock::now();
  std::map<std::string, Thread> threads;
  double busy = 0, interrupts = 0, resident_kilobytes = 0;
};

void add_costs(BenchRun& run, const Usage& first, const Usage& last) {
  const double seconds = std::chrono::duration<double>(last.time - first.time).count();
  if (seconds <= 0) return;
  const auto percent = [&](double used) { return fixed(100 * used / seconds, 1) + " %"; };
  run.threads.push_back({"THREAD", "USER", "SYSTEM"});
  double total = 0;
  for (const auto& [id, now] : last.threads) {
    const Usage::Thread then = first.threads.contains(id) ? first.threads.at(id) : Usage::Thread();
    run.threads.push_back(
        {now.name, percent(now.user - then.user), percent(now.system - then.system)});
    total += now.user - then.user + now.system - then.system;
  }
  run.rates.insert(
      run.rates.end(),
      {{"drone-feed's CPU", percent(total) + " of one core"},
       {"the computer's CPU", percent(last.busy - first.busy) + " of one core"},
       {"interrupts", fixed((last.interrupts - first.interrupts) / seconds, 0) + " a second"},
       {"memory", fixed(last.resident_kilobytes * 1.024e-3, 1) + " MB"}});
}

using Counters = std::map<std::string, double>;

/// Of the log's last line of them.
Counters counters_in(std::string_view log) {
  constexpr std::string_view kStart = "Counters:";
  const size_t start = log.rfind(kStart);
  if (start == log.npos) return {};
  log.remove_prefix(start + kStart.size());
  Counters counters;
  for (std::string_view field : vision::split(vision::take_until(log, "\n"), " ")) {
    const std::string name(vision::take_until(field, "="));
    counters[name] = vision::parse_real(field).value_or(0);
  }
  return counters;
}

Finding judge_run(const Child& child, const std::string& log, Counters counters, int seconds) {
  const std::string detail =
      concat(fixed(counters["captured"] / seconds, 1), " frames and ",
             fixed(counters["inferences"] / seconds, 1), " inferences a second, and ",
             counters["faults"], " faults of the Coral");
  std::string first_warning, last_line;
  for (const std::string_view line : vision::split(log, "\n")) {
    if (first_warning.empty() && line.starts_with("drone-feed: ")) first_warning = line;
    last_line = line;
  }
  if (child.status() != 0) {
    return {"feed", Verdict::kProblem,
            concat("it ended with the status ", child.status().value_or(-1)), last_line};
  }
  const bool is_sound =
      counters["captured"] > 0 && counters["inferences"] > 0 && counters["faults"] == 0;
  return {"feed",
          !is_sound               ? Verdict::kProblem
          : first_warning.empty() ? Verdict::kOk
                                  : Verdict::kNote,
          detail, first_warning};
}

}  // namespace

BenchRun run_on_bench(Findings& findings, const ServiceFeed& feed, int seconds) {
  const BenchFolder folder;
  std::vector<std::string> command = feed.command();
  command.insert(command.end(),
                 {"--duration", concat(seconds), "--snapshot", folder / "frame.jpg"});
  for (const auto& [key, flag] : {std::pair("sightings.folder", "--sightings"),
                                  {"record.folder", "--record"},
                                  {"inference.results", "--results"}}) {
    if (feed.values().contains(key)) command.insert(command.end(), {flag, folder / key});
  }
  Child child(command);
  const auto deadline = Clock::now() + kLongestStart + std::chrono::seconds(seconds);
  std::optional<Usage> first, last;
  while (!child.wait(std::chrono::milliseconds(250)) && Clock::now() < deadline) {
    stop_if_signalled();
    // That line comes with the first picture, from which the run is timed.
    if (!first && child.output().find("Encoder: ") != std::string::npos) first.emplace(child.id());
    // Looking costs a Zero something, and at the very end the threads are gone.
    if (first && !last &&
        Clock::now() - first->time >
            std::chrono::milliseconds(800) * seconds - std::chrono::milliseconds(500)) {
      last.emplace(child.id());
    }
  }
  child.stop();

  BenchRun run{.log = child.output()};
  const Counters counters = counters_in(run.log);
  for (const auto& [name, count] : counters) {
    if (name == "viewers") continue;
    run.rates.push_back(
        {name, concat(fixed(count / seconds, 1), " a second (", count, " in ", seconds, " s)")});
  }
  if (last) add_costs(run, *first, *last);
  run.frame = (std::ostringstream() << std::ifstream(folder / "frame.jpg").rdbuf()).str();
  findings.push_back(judge_run(child, run.log, counters, seconds));
  return run;
}

}  // namespace tpu::ctl
