// The plain lines with which `drone-feed --check` and `tpuctl doctor` begin.
#pragma once

#include <array>
#include <string>

namespace tpu {

struct Readiness {
  struct Answer {
    std::string topic;
    bool is_yes = false;
    std::string detail;  // for a no, the cause and the remedy

    /// The first cause that is found stands.
    void deny(const std::string& cause) {
      if (!is_yes || cause.empty()) return;
      is_yes = false;
      detail = cause;
    }
    /// As in "Alerts:     yes, ".
    std::string opening() const {
      return topic + ':' + std::string(11 - topic.size(), ' ') + (is_yes ? "yes, " : "no, ");
    }
    std::string line() const { return opening() + detail; }
  };

  /// How the yes to detection ends, if neither the CPU nor a simulation is used.
  static constexpr const char* kRealCoral = "the Coral";

  Answer video{"Video", true}, detection{"Detection", true}, alerts{"Alerts", true},
      positions{"Positions", true}, recording{"Recording", true};

  std::array<Answer*, 5> all() { return {&video, &detection, &alerts, &positions, &recording}; }
  /// Carries a no on to what depends on it.
  void follow_through() {
    if (!detection.is_yes) alerts.deny("not until there is detection");
    if (!alerts.is_yes) positions.deny("not until there are alerts");
  }
};

}  // namespace tpu
