#include "app/tpuctl/doctor/service_feed.h"

#include <unistd.h>

#include "app/common/own_files.h"
#include "app/common/service.h"
#include "app/tpuctl/cli/text.h"
#include "app/tpuctl/doctor/child.h"
#include "app/tpuctl/setup/toml_text.h"
#include "plugins/vision/text.h"

namespace tpu::ctl {
namespace {

/// Such as "active", "activating" or "failed". Empty if systemd does not run that computer.
std::string service_state(const Computer& computer) {
  if (computer.root != "/" || !computer.has("/run/systemd/system")) return "";
  const auto state =
      output_of({"systemctl", "show", "--property=ActiveState", "--value", "drone-feed"});
  return std::string(vision::trim(state.value_or("")));
}

/// What follows `start` on the last line that has it. Empty if none has.
std::string_view rest_of_line(std::string_view text, std::string_view start) {
  std::string_view rest;
  for (const std::string_view line : vision::split(text, "\n")) {
    if (line.starts_with(start)) rest = line.substr(start.size());
  }
  return rest;
}

/// The first finding of those checks that is at least so bad, with its remedy.
std::string trouble_in(const Findings& findings, std::initializer_list<std::string_view> checks,
                       Verdict least) {
  for (const Finding& finding : findings) {
    if (finding.verdict >= least && std::ranges::count(checks, finding.check) > 0) {
      return concat(finding.check, ": ", finding.detail, "; ", finding.remedy);
    }
  }
  return "";
}

}  // namespace

PausedService::PausedService(const Computer& computer) {
  if (!service_state(computer).starts_with("activ")) return;
  if (geteuid() != 0)
    fail(ErrorCode::kDeviceBusy, "the service has the Coral and the camera; use sudo");
  print_error("the service stops for this test, and then starts again");
  was_running_ = true;
  output_of({"systemctl", "stop", "drone-feed"});
}

PausedService::~PausedService() {
  if (was_running_ && !output_of({"systemctl", "start", "--no-block", "drone-feed"})) {
    print_error("the service did not start again; run `sudo systemctl start drone-feed`");
  }
}

ServiceFeed::ServiceFeed(const Computer& computer)
    : computer_(computer), state_(service_state(computer)) {
  const std::filesystem::path file = computer.locate(kServiceConfiguration);
  if (access(file.c_str(), R_OK) != 0) {
    obstacle_ = errno == EACCES ? "only root can tell: run `sudo tpuctl doctor`"
                                : "the service is not set up: on a Pi, run `sudo tpuctl setup`";
    return;
  }
  try {
    values_ = toml_values(computer.text(kServiceConfiguration), file);
  } catch (const Error&) {
    // drone-feed names the mistake.
  }
  std::vector<std::string> checking = command();
  checking.insert(checking.end(), {"--check", "--pipelines"});
  Child feed(checking);
  feed.wait(kLongestStart);
  check_ = feed.output();
  if (!rest_of_line(check_, Readiness().video.topic + ':').empty()) return;
  obstacle_ = rest_of_line(check_, "drone-feed: ");
  if (obstacle_.empty()) obstacle_ = "drone-feed does not run: install tpuinfer again";
}

std::vector<std::string> ServiceFeed::command() const {
  if (!computer_.has(kServiceConfiguration)) return {own_feed()};
  return {own_feed(), "--config", computer_.locate(kServiceConfiguration)};
}

Readiness ServiceFeed::readiness(const Findings& findings) const {
  Readiness readiness;
  for (Readiness::Answer* answer : readiness.all()) {
    answer->detail = rest_of_line(check_, answer->opening());
    if (!answer->detail.empty()) continue;
    answer->is_yes = false;
    answer->detail = rest_of_line(check_, answer->opening());
    if (answer->detail.empty()) answer->detail = obstacle_;
  }
  if (!is_service_enabled(computer_)) {
    readiness.video.deny("the service does not start by itself: run `sudo tpuctl setup`");
  }
  if (!state_.empty() && state_ != "active") {
    readiness.video.deny(
        concat("the service is ", state_, ": restart, or see `journalctl -u drone-feed`"));
  }
  if (value_at(values_, "display.enabled") == true) {
    readiness.video.deny(trouble_in(findings, {"desktop", "composite"}, Verdict::kNote));
  }
  if (readiness.detection.detail.ends_with(Readiness::kRealCoral)) {
    readiness.detection.deny(trouble_in(
        findings, {"coral", "link", "service", "self-test", "graft", "power"}, Verdict::kProblem));
  }
  for (const char* key : {"msp.serial", "mavlink.serial"}) {
    if (const Json port = value_at(values_, key);
        port == "/dev/serial0" || port == "/dev/ttyAMA0") {
      readiness.positions.deny(trouble_in(findings, {"uart"}, Verdict::kNote));
    }
  }
  if (!belongs_to_service(value_or(values_, "record.folder", std::string())) &&
      !computer_.has("/etc/systemd/system/drone-feed.service.d")) {
    readiness.recording.deny(
        "the service may write only below /var/lib/drone-feed: choose a folder there");
  }
  readiness.follow_through();
  return readiness;
}

}  // namespace tpu::ctl
