#pragma once

#include <functional>
#include <string>

#include "tpuinfer/error.h"
#include "tpuinfer/tensor.h"

namespace tpu::ctl {

/// No connection could be made, so the server's other files are not worth trying.
class Unreachable : public Error {
 public:
  explicit Unreachable(const std::string& message) : Error(ErrorCode::kIo, message) {}
};

/// Told how many bytes have come. It must not throw.
using Progress = std::function<void(size_t)>;

/// The body at an http or https URL, of at most `limit` bytes. Throws Error, whose text does not
/// repeat the URL.
Bytes download(const std::string& url, size_t limit, const Progress& progress);

}  // namespace tpu::ctl
