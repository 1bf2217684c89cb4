#pragma once

#include <memory>
#include <string>
#include <utility>

#include "plugins/vision/result.h"

namespace tpu::gst {

/// A published result. It never changes, so threads and buffers share it.
struct Report {
  explicit Report(vision::Result found) : result(std::move(found)), json(vision::to_json(result)) {}

  vision::Result result;
  std::string json;
};

using ReportPtr = std::shared_ptr<const Report>;

}  // namespace tpu::gst
