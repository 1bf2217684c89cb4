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
  const auto optional = [](const std::string& text) { return text.empty() ? Json() : text; };
  std::vector<Json> checks;
  checks.reserve(findings.size());
  for (const Finding& finding : findings) {
    checks.push_back(Json::object({{"check", finding.check},
                                   {"status", word_for(finding.verdict)},
                                   {"detail", finding.detail},
                                   {"remedy", optional(finding.remedy)},
                                   {"launch", optional(finding.launch)}}));
  }
  Json::object({{"ok", problems == 0}, {"checks", Json::array(checks)}}).print();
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
  void declare(Flags& flags) override {
    flags.describe("doctor", "Check the Coral, files, camera, encoder, display and power",
                   "It ends with status 1 if it finds a problem; notes do not count.");
    flags.text("--model", "MODEL", request_.model, "Check this, in place of the default detector");
    flags.toggle("--self-test", self_test_,
                 "Run Coral's factory test on the device; needs `tpuctl fetch testconv1`");
    flags.path("--root", "DIR", machine_.root, "Where /dev, /etc, /sys and /usr are looked for");
    flags.toggle("--json", json_, "Print the findings as JSON");
    declare_coral(flags, request_);
  }

  int run() override {
    request_.session.on_warning = print_warning;
    Findings findings;
    check_corals(findings, machine_, *usb::libusb_bus());
    check_files(findings, machine_, request_);
    if (self_test_) check_self_test(findings, request_);
    check_video(findings, machine_, request_.model);
    check_power(findings, machine_);

    const long problems = std::count_if(findings.begin(), findings.end(), [](const Finding& one) {
      return one.verdict == Verdict::kProblem;
    });
    (json_ ? print_findings_json : print_findings_text)(findings, problems);
    return problems == 0 ? 0 : 1;
  }

 private:
  store::ModelRequest request_;
  Machine machine_;
  bool self_test_ = false, json_ = false;
};

}  // namespace

std::unique_ptr<Command> doctor_command() { return std::make_unique<Doctor>(); }

}  // namespace tpu::ctl
