#pragma once

#include <vector>

#include "tpuinfer/graph.h"

namespace tpu::ctl {

/// The host's operators, and those of their tensors that the graph gives out or the chip takes.
struct HostPart {
  std::vector<int> operators, results;
};

HostPart host_part(const Graph& graph);

/// Throws the Error that a session would, if the host cannot run its part. It needs no device.
void check_host_operators(const Graph& graph);

}  // namespace tpu::ctl
