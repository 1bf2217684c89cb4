// A simulated bus with small models on it, for the driver's tests.
#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "driver/sim/sim_bus.h"
#include "tpuinfer/session.h"

namespace tpu::test {

ModelPtr plain_classifier();
ModelPtr plain_detector();

/// Bytes for one of a model's inputs, the same for the same seed.
Bytes noise(const Model& model, unsigned seed, size_t input = 0);

/// All the graph's outputs, copied out.
std::vector<Bytes> outputs_of(Slot& slot, const Model& model);
/// One inference on noise.
std::vector<Bytes> run_on_noise(Session& session, unsigned seed);
/// The same from the plain model on the CPU: what a simulated Coral must equal.
std::vector<Bytes> expected_on_noise(const ModelPtr& plain, unsigned seed);

/// Waits up to 20 s for the condition.
bool eventually(const std::function<bool()>& condition);

class Rig {
 public:
  /// `models` are the simulator's packages, or split models that are joined from those.
  explicit Rig(const std::vector<ModelPtr>& models, sim::SimOptions options = {});

  /// For a session on this bus, whose warnings are kept here.
  SessionOptions options();
  sim::SimBus& bus() { return *bus_; }
  sim::SimCoral& coral(size_t index = 0) { return bus_->coral(index); }
  std::vector<std::string> warnings() const;

 private:
  std::shared_ptr<sim::SimBus> bus_;
  mutable std::mutex mutex_;
  std::vector<std::string> warnings_;
};

}  // namespace tpu::test
