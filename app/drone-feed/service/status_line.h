#pragma once

#include <filesystem>
#include <string>

#include "app/drone-feed/stages/annotator.h"

namespace tpu::feed {

/// The Pi's flag for a sagging supply. On any other machine it is never set.
class Undervoltage {
 public:
  explicit Undervoltage(const std::filesystem::path& monitors = "/sys/class/hwmon");
  bool is_set() const;

 private:
  std::filesystem::path alarm_;
};

struct Alarms {
  bool undervoltage = false;
  bool recording_stopped = false;
};

/// Short and in capitals, for analogue video: "TPU READY  30 FPS  28 INF/S  45 MS".
std::string status_line(const InferenceStats& stats, const Alarms& alarms);

}  // namespace tpu::feed
