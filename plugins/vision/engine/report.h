#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "plugins/vision/result.h"

namespace tpu::vision {

/// A part of a frame that the model was shown.
struct Shown {
  Box area;
  float width = 0;  // of the whole frame, in as many pixels as the model had of it there
};

/// A published result. It never changes, so threads and buffers share it.
class Report : public Result {
 public:
  explicit Report(Result result, std::vector<Shown> shown = {})
      : Result(std::move(result)), shown_(std::move(shown)) {}

  /// Empty unless it comes straight from an engine.
  const std::vector<Shown>& shown() const { return shown_; }

  /// As to_json() gives it, made when it is first asked for. Any thread may ask.
  const std::string& json() const {
    const std::lock_guard lock(mutex_);
    if (json_.empty()) json_ = to_json(*this);
    return json_;
  }

 private:
  std::vector<Shown> shown_;
  mutable std::mutex mutex_;
  mutable std::string json_;
};

using ReportPtr = std::shared_ptr<const Report>;

}  // namespace tpu::vision
