#pragma once

#include <string>

#include "app/drone-feed/base/status.h"

namespace tpu::feed {

/// Short and in capitals, for analogue video: "TPU READY  30 FPS  28 INF/S  45 MS".
std::string status_line(const Status& status);

}  // namespace tpu::feed
