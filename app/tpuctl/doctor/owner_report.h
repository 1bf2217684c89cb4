#pragma once

#include "app/tpuctl/doctor/bench_run.h"

namespace tpu::ctl {

/// One page of HTML, fit to be sent to strangers: it has no password and no position. `summary` is
/// what the doctor prints.
std::string owner_report(const Computer& computer, const ServiceFeed& feed,
                         const std::string& summary, const BenchRun& run);

}  // namespace tpu::ctl
