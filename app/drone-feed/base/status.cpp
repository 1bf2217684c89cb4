#include "app/drone-feed/base/status.h"

#include <cmath>

#include "app/drone-feed/base/owned.h"
#include "tpuinfer/error.h"

namespace tpu::feed {

std::string status_line(const Status& status) {
  // Alarms come first, as the end of a long line is cut off on a small picture.
  std::string line = status.undervoltage ? "LOW VOLTS  " : "";
  for (const Fault& fault : status.faults) {
    if (!fault.alarm.empty()) line += fault.alarm + "  ";
  }
  const InferenceStats& stats = status.inference;
  if (stats.backend.empty()) return line + "NO INFERENCE";
  const Owned<char> state(g_ascii_strup(stats.device_state.c_str(), -1));
  line += stats.backend == "cpu" ? "CPU" : concat(stats.simulated ? "SIM " : "TPU ", state.get());
  if (stats.temperature) line += concat(' ', std::lround(*stats.temperature), 'C');
  line += concat("  ", std::lround(stats.frame_rate), " FPS  ", std::lround(stats.inference_rate),
                 " INF/S");
  if (stats.result_age_ms >= 0) line += concat("  ", std::lround(stats.result_age_ms), " MS");
  return line;
}

}  // namespace tpu::feed
