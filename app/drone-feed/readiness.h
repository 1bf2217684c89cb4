#pragma once

#include <map>

#include "app/common/readiness.h"
#include "app/drone-feed/base/part.h"
#include "app/drone-feed/video/plans.h"

namespace tpu::feed {

/// What --check has found out.
struct Inspection {
  Machine machine;
  SourcePlan source;
  std::vector<std::string> missing_elements;
  std::map<std::string, std::string> obstacles;  // by the tag of a part that could not open
};

/// It opens no Coral and no serial port, and changes no file.
Readiness judge_readiness(const Plan& plan, const Inspection& found);

}  // namespace tpu::feed
