// A short run of the service's feed, and what it cost.
#pragma once

#include "app/tpuctl/cli/text.h"
#include "app/tpuctl/doctor/service_feed.h"

namespace tpu::ctl {

struct BenchRun {
  Table rates, threads;
  std::string log;
  std::string frame;  // a JPEG file, or empty
};

/// Its sightings, recordings and results go to a temporary folder. It adds the finding "feed", and
/// throws Error only for a signal or for want of that folder.
BenchRun run_on_bench(Findings& findings, const ServiceFeed& feed, int seconds);

}  // namespace tpu::ctl
