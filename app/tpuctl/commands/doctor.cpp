#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "app/common/service.h"
#include "app/tpuctl/cli/json.h"
#include "app/tpuctl/cli/save.h"
#include "app/tpuctl/cli/signals.h"
#include "app/tpuctl/commands/commands.h"
#include "app/tpuctl/doctor/owner_report.h"
#include "app/tpuctl/inference/model_flags.h"
#include "app/tpuctl/setup/toml_text.h"
#include "plugins/vision/text.h"
#include "tpuinfer/libusb_bus.h"

namespace tpu::ctl {
namespace {

std::string word_for(Verdict verdict) {
  return verdict == Verdict::kOk ? "ok" : verdict == Verdict::kNote ? "note" : "problem";
}

long problems_in(const Findings& findings) {
  return std::ranges::count(findings, Verdict::kProblem, &Finding::verdict);
}

Json findings_json(Readiness readiness, const Findings& findings) {
  Json ready, checks = Json::array();
  for (const Readiness::Answer* answer : readiness.all()) {
    ready[vision::lower_case(answer->topic)] = {{"ok", answer->is_yes}, {"detail", answer->detail}};
  }
  for (const Finding& finding : findings) {
    checks.push_back({{"check", finding.check},
                      {"status", word_for(finding.verdict)},
                      {"detail", finding.detail},
                      {"remedy", text_or_null(finding.remedy)},
                      {"launch", text_or_null(finding.launch)}});
  }
  return {{"ok", problems_in(findings) == 0}, {"ready", ready}, {"checks", checks}};
}

std::string findings_text(Readiness readiness, const Findings& findings, bool shows_pipelines) {
  Table rows;
  for (const Readiness::Answer* answer : readiness.all()) rows.push_back({answer->line()});
  rows.emplace_back();
  for (const Finding& finding : findings) {
    rows.push_back({word_for(finding.verdict), finding.check, finding.detail});
    if (!finding.remedy.empty()) rows.push_back({"", "", "-> " + finding.remedy});
    if (shows_pipelines && !finding.launch.empty()) rows.push_back({"", "", finding.launch});
  }
  rows.emplace_back();
  const long problems = problems_in(findings);
  rows.push_back(
      {concat(problems == 0 ? "No" : concat(problems), problems <= 1 ? " problem" : " problems",
              " to fix, for a model to run on a Coral.")});
  return table_text(rows);
}

class Doctor final : public Command {
 public:
  void declare(CLI::App& command) override {
    command_ = &command;
    command.name("doctor")->description(
        "Say what is ready to fly, and check the Coral, files, camera and power");
    command.footer(
        "It follows the service's configuration where no flag says otherwise. It ends with status "
        "1 if it finds a problem; notes and the opening lines do not count.");
    command.add_option("--model", request_.model, "Check this, in place of the service's model")
        ->type_name("MODEL");
    command.add_flag(
        "--self-test", self_test_,
        "Run Coral's factory test, which needs `tpuctl fetch testconv1`, and the installed grafts");
    CLI::Option* report =
        command
            .add_option("--report", report_,
                        "Run the self-test and the service's feed, and save a web page about them")
            ->type_name("FILE");
    add_setting(command,
                setting::whole("duration", seconds_, {2, 3600}, "The seconds of that feed"),
                "--duration")
        ->needs(report);
    command.add_flag("--pipelines", shows_pipelines_, "Print a launch line for each camera");
    command.add_option("--root", computer_.root, "Where /dev, /etc, /sys and /usr are looked for")
        ->type_name("DIR")
        ->capture_default_str();
    command.add_flag("--json", json_, "Print the findings as JSON");
    add_settings(command, coral_settings(request_));
  }

  int run() override {
    request_.session.on_warning = print_warning;
    const ServiceFeed feed(computer_);
    follow(feed.values());
    const Findings findings = report_.empty() ? examine(feed, nullptr) : examine_and_report(feed);
    const Readiness readiness = feed.readiness(findings);
    if (json_) {
      print_json(findings_json(readiness, findings));
    } else {
      std::cout << findings_text(readiness, findings, shows_pipelines_) << std::flush;
    }
    if (!report_.empty()) {
      print_error(concat("saved ", report_.string(), "; look at its picture before you send it"));
    }
    return problems_in(findings) == 0 ? 0 : 1;
  }

 private:
  void follow(const Json& configuration) {
    for (const Setting& setting :
         coral_settings(request_) + SettingList{setting::text("model", request_.model, "")}) {
      const Json value =
          value_at(configuration, "inference." + vision::replace_all(setting.name, "-", "_"));
      if (value.is_null() || command_->count("--" + setting.name) > 0) continue;
      std::string text = value.is_string() ? value.get<std::string>() : value.dump();
      const auto beside = std::filesystem::path(kServiceConfiguration).replace_filename(text);
      if (!text.empty() && computer_.has(beside)) text = computer_.locate(beside);
      try {
        take_value(setting, text);
      } catch (const CLI::ValidationError&) {
        // drone-feed names the mistake.
      }
    }
  }

  Findings examine(const ServiceFeed& feed, BenchRun* bench) const {
    Findings findings;
    check_corals(findings, computer_, *usb::libusb_bus());
    check_tuning(findings, *usb::libusb_bus());
    check_files(findings, computer_, request_);
    if (self_test_ || bench) {
      check_self_test(findings, request_);
      check_grafts(findings, request_, store::catalogue());
    }
    check_video(findings, computer_, request_.model);
    check_pi_setup(findings, computer_);
    if (bench) *bench = run_on_bench(findings, feed, seconds_);
    // It comes last, as the supply may have sagged under that load.
    check_power(findings, computer_);
    return findings;
  }

  Findings examine_and_report(const ServiceFeed& feed) const {
    if (access((std::filesystem::absolute(report_).parent_path() / ".").c_str(), W_OK) != 0) {
      fail(ErrorCode::kIo, "cannot save ", report_.string(), ": ", std::strerror(errno));
    }
    const PostponedSignals postponed;
    const PausedService paused(computer_);
    print_error(concat("testing the Coral, and then running the feed for ", seconds_, " s"));
    BenchRun bench;
    Findings findings = examine(feed, &bench);
    const std::string page = owner_report(
        computer_, feed, findings_text(feed.readiness(findings), findings, false), bench);
    save_file(report_, Bytes(page.begin(), page.end()));
    return findings;
  }

  const CLI::App* command_ = nullptr;
  store::ModelRequest request_;
  Computer computer_;
  std::filesystem::path report_;
  int seconds_ = 30;
  bool self_test_ = false, shows_pipelines_ = false, json_ = false;
};

}  // namespace

std::unique_ptr<Command> doctor_command() { return std::make_unique<Doctor>(); }

}  // namespace tpu::ctl
