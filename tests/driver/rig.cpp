#include "tests/driver/rig.h"

#include <random>
#include <thread>

#include "tests/support/tiny_models.h"

namespace tpu::test {

using namespace std::chrono_literals;

ModelPtr plain_classifier() { return Model::from_bytes(tiny_classifier(), "classifier"); }

ModelPtr plain_detector() { return Model::from_bytes(tiny_detector(), "detector"); }

Bytes noise(const Model& model, unsigned seed, size_t input) {
  std::mt19937 random(seed * 16 + input + 1);
  Bytes bytes(model.graph().input(input).bytes());
  // Each channel leans its own way, so that averaging does not make all seeds alike.
  const std::array lean = {random() % 192, random() % 192, random() % 192};
  for (size_t at = 0; at < bytes.size(); ++at)
    bytes[at] = static_cast<uint8_t>(lean[at % 3] + random() % 64);
  return bytes;
}

std::vector<Bytes> outputs_of(Slot& slot, const Model& model) {
  std::vector<Bytes> outputs;
  for (size_t position = 0; position < model.graph().outputs.size(); ++position) {
    const ByteView bytes = slot.output(position);
    outputs.emplace_back(bytes.begin(), bytes.end());
  }
  return outputs;
}

std::vector<Bytes> run_on_noise(Session& session, unsigned seed) {
  Slot slot = session.try_acquire().value();
  for (size_t input = 0; input < session.model().graph().inputs.size(); ++input)
    slot.set_input(input, noise(session.model(), seed, input));
  slot = session.run(std::move(slot));
  return outputs_of(slot, session.model());
}

std::vector<Bytes> expected_on_noise(const ModelPtr& plain, unsigned seed) {
  Session session(plain, {.backend = Backend::kCpu, .kernels = Kernels::kReference});
  return run_on_noise(session, seed);
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + 20s;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(1ms);
  }
  return true;
}

Rig::Rig(const std::vector<ModelPtr>& models, sim::SimOptions options) {
  std::vector<sim::Twins> twins;
  twins.reserve(models.size());
  for (const ModelPtr& model : models) {
    if (model->segments().empty()) twins.push_back({model});
    for (const ModelPtr& segment : model->segments()) twins.push_back({segment, nullptr, true});
  }
  options.kernels = Kernels::kReference;
  bus_ = std::make_shared<sim::SimBus>(twins, options);
}

SessionOptions Rig::options() {
  return {.backend = Backend::kUsb,
          .kernels = Kernels::kReference,
          .bus = bus_,
          .firmware = sim::firmware_image,
          .patience = 10ms,
          .on_warning = [this](const std::string& message) {
            const std::lock_guard lock(mutex_);
            warnings_.push_back(message);
          }};
}

std::vector<std::string> Rig::warnings() const {
  const std::lock_guard lock(mutex_);
  return warnings_;
}

}  // namespace tpu::test
