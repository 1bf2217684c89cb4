#pragma once

#include <chrono>

namespace tpu {

using UtcTime = std::chrono::sys_time<std::chrono::microseconds>;

inline UtcTime system_time() {
  return std::chrono::time_point_cast<UtcTime::duration>(std::chrono::system_clock::now());
}

/// A clock that was never set gives 1904, 1970, 2000, or its own time since it started.
inline bool is_real(UtcTime time) {
  using namespace std::chrono;
  return time > sys_days(2001y / 1 / 1) && time < sys_days(2200y / 1 / 1);
}

}  // namespace tpu
