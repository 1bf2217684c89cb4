#include "app/drone-feed/service/status_line.h"

#include <cmath>

#include "app/drone-feed/plan/machine.h"
#include "tpuinfer/error.h"

namespace tpu::feed {

Undervoltage::Undervoltage(const std::filesystem::path& monitors) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(monitors, ignored)) {
    if (first_line(entry.path() / "name") == "rpi_volt") alarm_ = entry.path() / "in0_lcrit_alarm";
  }
}

bool Undervoltage::is_set() const { return !alarm_.empty() && first_line(alarm_) == "1"; }

std::string status_line(const InferenceStats& stats, const Alarms& alarms) {
  // Alarms come first, as the end of a long line is cut off on a small picture.
  std::string line =
      concat(alarms.undervoltage ? "LOW VOLTS  " : "", alarms.recording_stopped ? "NO REC  " : "");
  const Owned<char> state(g_ascii_strup(stats.device_state.c_str(), -1));
  line += stats.backend == "cpu" ? "CPU" : concat(stats.simulated ? "SIM " : "TPU ", state.get());
  if (stats.temperature) line += concat(' ', std::lround(*stats.temperature), 'C');
  line += concat("  ", std::lround(stats.frame_rate), " FPS  ", std::lround(stats.inference_rate),
                 " INF/S");
  if (stats.result_age_ms >= 0) line += concat("  ", std::lround(stats.result_age_ms), " MS");
  return line;
}

}  // namespace tpu::feed
