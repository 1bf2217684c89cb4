// drone-feed as the service runs it, seen by the doctor.
#pragma once

#include "app/common/json.h"
#include "app/common/readiness.h"
#include "app/tpuctl/doctor/checks.h"

namespace tpu::ctl {

/// While one exists, a service that was running is stopped, so that the Coral and camera are free.
class PausedService {
 public:
  explicit PausedService(const Computer& computer);
  PausedService(const PausedService&) = delete;
  PausedService& operator=(const PausedService&) = delete;
  ~PausedService();

 private:
  bool was_running_ = false;
};

class ServiceFeed {
 public:
  /// Reads the configuration, and has drone-feed check it.
  explicit ServiceFeed(const Computer& computer);

  /// By "section.key"; none if the file cannot be read.
  const Json& values() const { return values_; }
  /// With the configuration, if there is one.
  std::vector<std::string> command() const;
  /// What --check printed, with the pipelines.
  const std::string& check() const { return check_; }
  /// drone-feed's own answers, and what the findings add to them.
  Readiness readiness(const Findings& findings) const;

 private:
  const Computer& computer_;
  Json values_ = Json::object();
  std::string state_, check_, obstacle_;
};

}  // namespace tpu::ctl
