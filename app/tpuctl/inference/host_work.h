#pragma once

#include <map>
#include <string>

#include "tpuinfer/graph.h"

namespace tpu::ctl {

/// What a graph leaves to the host.
struct HostWork {
  int operators = 0;
  std::map<std::string, int> by_name;
  /// Multiplications in convolutions and matrix products, and one for each element of the rest.
  double operations = 0;
};

HostWork host_work(const Graph& graph);

/// The host's operators, and those of their tensors that the graph gives out or the chip takes.
struct HostPart {
  std::vector<int> operators, results;
};

HostPart host_part(const Graph& graph);

/// Throws the Error that a session would, if the host cannot run its part. It needs no device.
void check_host_operators(const Graph& graph);

}  // namespace tpu::ctl
