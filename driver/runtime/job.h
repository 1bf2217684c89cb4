// What sessions hand to a device.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "driver/chip/chip.h"
#include "driver/runtime/cache_claim.h"
#include "driver/runtime/pacing.h"

namespace tpu::runtime {

using chip::Clock;

/// A package as one session runs it on one device. Only the device's thread touches the rest.
struct Program {
  const Package* package = nullptr;
  std::string name;
  std::unique_ptr<CacheClaim> claim;
  /// When its parameters were loaded, as ParameterCache counts.
  uint64_t cached_in = 0;
  SilenceLimit silence_limit;
};

struct Job {
  Program* program = nullptr;
  chip::Buffers buffers;
  size_t slot = 0;  // the session's
  std::optional<Error> error;
  Clock::duration time{};
};

/// Called on a device's thread.
class Client {
 public:
  virtual void job_ended(Job& job) = 0;
  virtual void warn(const std::string& message) = 0;
  virtual void outage_began(const Error& problem) = 0;
  /// Throws Error.
  virtual Bytes firmware() = 0;

 protected:
  ~Client() = default;
};

/// What a client tells its user of an outage.
inline std::string outage_warning(const Error& problem) {
  return concat(problem.what(), ". Inference resumes when the Coral is ready");
}

}  // namespace tpu::runtime
