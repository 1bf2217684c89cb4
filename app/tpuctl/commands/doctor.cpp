#include <algorithm>

#include "app/tpuctl/cli/json.h"
#include "app/tpuctl/cli/text.h"
#include "app/tpuctl/commands/commands.h"
#include "app/tpuctl/doctor/checks.h"
#include "app/tpuctl/inference/model_flags.h"
#include "tpuinfer/libusb_bus.h"

namespace tpu::ctl {
namespace {

std::string word_for(Verdict verdict) {
  return verdict == Verdict::kOk ? "ok" : verdict == Verdict::kNote ? "note" : "problem";
}

void print_findings_json(const Findings& findings, long problems) {
  Json checks = Json::array();
  for (const Finding& finding : findings) {
    checks.push_back({{"check", finding.check},
                      {"status", word_for(finding.verdict)},
                      {"detail", finding.detail},
                      {"remedy", text_or_null(finding.remedy)},
                      {"launch", text_or_null(finding.launch)}});
  }
  print_json({{"ok", problems == 0}, {"checks", checks}});
}

void print_findings_text(const Findings& findings, long problems) {
  Table rows;
  for (const Finding& finding : findings) {
    rows.push_back({word_for(finding.verdict), finding.check, finding.detail});
    if (!finding.remedy.empty()) rows.push_back({"", "", "-> " + finding.remedy});
    if (!finding.launch.empty()) rows.push_back({"", "", finding.launch});
  }
  rows.emplace_back();
  rows.push_back({problems == 0 ? "No problem was found."
                                : concat(problems, problems == 1 ? " problem" : " problems",
                                         " to fix, for a model to run on a Coral.")});
  print_table(rows);
}

class Doctor final : public Command {
 public:
  void declare(CLI::App& command) override {
    command.name("doctor")->description(
        "Check the Coral, files, camera, encoder, display and power");
    command.footer("It ends with status 1 if it finds a problem; notes do not count.");
    command.add_option("--model", request_.model, "Check this, in place of the default detector")
        ->type_name("MODEL");
    command.add_flag(
        "--self-test", self_test_,
        "Run Coral's factory test, which needs `tpuctl fetch testconv1`, and the installed grafts");
    command.add_option("--root", computer_.root, "Where /dev, /etc, /sys and /usr are looked for")
        ->type_name("DIR")
        ->capture_default_str();
    command.add_flag("--json", json_, "Print the findings as JSON");
    add_settings(command, coral_settings(request_));
  }

  int run() override {
    request_.session.on_warning = print_warning;
    Findings findings;
    check_corals(findings, computer_, *usb::libusb_bus());
    check_tuning(findings, *usb::libusb_bus());
    check_files(findings, computer_, request_);
    if (self_test_) {
      check_self_test(findings, request_);
      check_grafts(findings, request_, store::catalogue());
    }
    check_video(findings, computer_, request_.model);
    check_pi_setup(findings, computer_);
    check_power(findings, computer_);

    const long problems = std::count_if(findings.begin(), findings.end(), [](const Finding& one) {
      return one.verdict == Verdict::kProblem;
    });
    (json_ ? print_findings_json : print_findings_text)(findings, problems);
    return problems == 0 ? 0 : 1;
  }

 private:
  store::ModelRequest request_;
  Computer computer_;
  bool self_test_ = false, json_ = false;
};

}  // namespace

std::unique_ptr<Command> doctor_command() { return std::make_unique<Doctor>(); }

}  // namespace tpu::ctl
