#include "driver/runtime/backend.h"

#include <algorithm>
#include <cstdlib>

#include "driver/runtime/selector.h"
#include "driver/sim/packager.h"
#include "driver/sim/sim_bus.h"

namespace tpu::runtime {
namespace {

std::vector<ModelPtr> parts_of(const ModelPtr& model) {
  return model->segments().empty() ? std::vector{model} : model->segments();
}

ModelPtr load_twin(const ModelPtr& model, Backend backend) {
  if (!model->compiled()) return model;
  const std::optional<std::filesystem::path> path = plain_twin_path(model->path());
  if (std::error_code error; !path || !std::filesystem::exists(*path, error))
    fail(ErrorCode::kNotFound, "the backend ", to_string(backend),
         " cannot run the Edge TPU code of '", model->name(),
         "', and needs the plain model that it was compiled from; ",
         path ? concat("put that at '", path->string(), "'")
              : "name the pair X.tflite and X_edgetpu.tflite",
         ", or give the plain model itself");
  return Model::load(*path);
}

ModelPtr twin_of(const ModelPtr& model, const SessionOptions& options) {
  if (!model->compiled()) return model;
  ModelPtr twin = options.plain_twin;
  if (!twin) {
    std::vector<ModelPtr> twins = parts_of(model);
    for (ModelPtr& part : twins) part = load_twin(part, options.backend);
    twin = Model::join(twins);
  }
  if (twin->compiled())
    fail(ErrorCode::kInvalidArgument, "'", twin->name(),
         "' is compiled too, so it is not the plain twin of '", model->name(),
         "'; put the model from before edgetpu_compiler there");
  return twin;
}

Target simulate(const ModelPtr& model, SessionOptions options) {
  std::vector<ModelPtr> parts = parts_of(model);
  const ModelPtr twin = twin_of(model, options);
  std::vector<sim::Twins> known;
  for (ModelPtr& part : parts) {
    if (!part->compiled()) part = sim::package_plain_model(part);
    known.push_back({part, twin, parts.size() > 1});
  }
  const char* faults = std::getenv("TPUINFER_SIM_FAULTS");
  options.bus = std::make_shared<sim::SimBus>(
      known, sim::SimOptions{.devices = parts.size(),
                             .kernels = options.kernels,
                             .fault_interval = faults ? std::strtoull(faults, nullptr, 10) : 0});
  options.device = "usb";
  options.tuning = nullptr;
  options.firmware = sim::firmware_image;
  return {Model::join(parts), std::move(options)};
}

}  // namespace

Target choose_target(const ModelPtr& model, SessionOptions options) {
  if (!model) fail(ErrorCode::kInvalidArgument, "a session needs a model");
  Selector::parse(options.device);
  if (options.backend == Backend::kAuto) {
    options.backend = model->compiled() ? Backend::kUsb : Backend::kCpu;
    if (!model->compiled() && options.on_warning)
      options.on_warning(concat("'", model->name(),
                                "' is not compiled for the Edge TPU, so it runs on the CPU; "
                                "for the Coral, compile it with edgetpu_compiler"));
  }
  if (options.backend == Backend::kCpu) return {twin_of(model, options), std::move(options)};
  if (options.backend == Backend::kSim) return simulate(model, std::move(options));

  if (!options.bus)
    fail(ErrorCode::kInvalidArgument,
         "the backend usb needs SessionOptions::bus, such as usb::libusb_bus()");
  const bool simulator_only = std::ranges::any_of(
      parts_of(model), [](const ModelPtr& part) { return part->wrapped() != nullptr; });
  if (!model->compiled() || (simulator_only && !options.bus->simulated()))
    fail(ErrorCode::kInvalidArgument, "'", model->name(),
         "' is not compiled for the Edge TPU, so a Coral cannot run it; "
         "compile it with edgetpu_compiler, or use the backend cpu or sim");
  if (options.bus->simulated()) options.backend = Backend::kSim;
  return {model, std::move(options)};
}

}  // namespace tpu::runtime
