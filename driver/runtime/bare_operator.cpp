#include "tpuinfer/bare_operator.h"

#include <utility>

#include "driver/model/custom_options.h"
#include "driver/model/relayout.h"
#include "driver/runtime/device_pool.h"
#include "driver/runtime/from_options.h"
#include "tpuinfer/limits.h"

namespace tpu {
namespace {

std::shared_ptr<const Package> package_in(ByteView custom_options) try {
  if (custom_options.size() > limits::kModelBytes)
    fail(ErrorCode::kUnsupported, "it is larger than the limit of ", limits::kModelBytes, " bytes");
  Operator op{.custom_code = std::string(kEdgeTpuOp)};
  CopyBudget budget(custom_options.size());
  read_custom_options(custom_options, op, budget);
  const Executable& inference = op.package->inference;
  uint64_t bytes = inference.scratch_bytes;
  for (const Layer& layer : inference.inputs) bytes += layer.padded_bytes;
  for (const Layer& layer : inference.outputs) bytes += layer.padded_bytes;
  if (bytes > limits::kWorkingBytes)
    fail(ErrorCode::kUnsupported, "its transfer buffers are past the limit of ",
         limits::kWorkingBytes, " bytes");
  return op.package;
} catch (const Error& error) {
  fail(error.code(), "cannot use the model: ", error.what(),
       error.code() == ErrorCode::kBadModel ? "; download or compile it again" : "");
}

template <class Tensors>
void check_operands(const Tensors& tensors, const std::vector<OperandSize>& sizes, size_t batch,
                    std::string_view what) {
  if (tensors.size() != sizes.size())
    fail(ErrorCode::kInvalidArgument, kEdgeTpuOp, " has ", sizes.size(), " ", what, "s, not ",
         tensors.size());
  for (size_t position = 0; position < sizes.size(); ++position)
    if (batch == 0 || tensors[position].size() % batch != 0 ||
        tensors[position].size() / batch != sizes[position].bytes)
      fail(ErrorCode::kInvalidArgument, what, " ", position, " of ", kEdgeTpuOp, " takes ", batch,
           " times ", sizes[position].bytes, " bytes, not ", tensors[position].size());
}

/// Such an input goes to the chip from where the caller has it.
bool is_sent_as_it_is(const Layer& layer) {
  return layer.padded_bytes == layer.bytes && layer.layout.flipped_width == 0;
}

}  // namespace

/// The client that has no jobs, and speaks for all the Coral's operators.
class OpenCoral::Core final : public runtime::Client {
 public:
  explicit Core(const SessionOptions& options)
      : options_(options),
        warns_of_outages_(options.wait_for_device),
        lease_(runtime::device_options(options), options.wait_for_device) {
    device().attach(*this, 0);
  }
  Core(const Core&) = delete;
  ~Core() { device().detach(*this); }

  runtime::Device& device() const { return lease_.device(); }
  void await_open() {
    if (!options_.wait_for_device) device().await_open();
    warns_of_outages_ = true;
  }

  void job_ended(runtime::Job& /*job*/) override {}
  void warn(const std::string& message) override {
    if (options_.on_warning) options_.on_warning(message);
  }
  void outage_began(const Error& problem) override {
    if (warns_of_outages_) warn(runtime::outage_warning(problem));
  }
  Bytes firmware() override { return runtime::firmware_from(options_); }

 private:
  const SessionOptions options_;
  std::atomic<bool> warns_of_outages_;
  runtime::DeviceLease lease_;
};

OpenCoral::OpenCoral(const SessionOptions& options) {
  if (!options.bus)
    fail(ErrorCode::kInvalidArgument,
         "opening a Coral needs SessionOptions::bus, such as usb::libusb_bus()");
  core_ = std::make_unique<Core>(options);
  core_->await_open();
}

OpenCoral::~OpenCoral() = default;

SessionStats OpenCoral::stats() const { return core_->device().stats(); }

class BareOperator::Core final : runtime::Client {
 public:
  Core(OpenCoral::Core& coral, ByteView custom_options, std::string name, const void* model)
      : coral_(coral),
        package_(package_in(custom_options)),
        program_{package_.get(), std::move(name),
                 std::make_unique<runtime::CacheClaim>(*package_, model, false)},
        job_{&program_} {
    const auto buffer = [this](size_t bytes) { return std::span(memory_.emplace_back(bytes)); };
    for (const Layer& layer : package_->inference.inputs) {
      inputs.push_back({layer.bytes, layer.element_size});
      job_.buffers.inputs.push_back(buffer(is_sent_as_it_is(layer) ? 0 : layer.padded_bytes));
    }
    for (const Layer& layer : package_->inference.outputs) {
      outputs.push_back({layer.bytes, layer.element_size});
      job_.buffers.outputs.push_back(buffer(layer.padded_bytes));
    }
    job_.buffers.scratch = buffer(package_->inference.scratch_bytes);
    coral_.device().attach(*this, 1);
  }
  Core(const Core&) = delete;
  ~Core() { coral_.device().detach(*this); }

  void set_input(size_t position, ByteView tensor) {
    const Layer& layer = package_->inference.inputs[position];
    std::span<uint8_t>& buffer = job_.buffers.inputs[position];
    if (is_sent_as_it_is(layer))
      buffer = {const_cast<uint8_t*>(tensor.data()), tensor.size()};  // it is only read
    else
      to_wire(layer.layout, tensor, buffer);
  }

  void infer() {
    runtime::Device& device = coral_.device();
    for (int attempt = 1;; ++attempt) {
      const bool in_time = device.ready() || device.await_recovery(runtime::kRecoveryLimit);
      if (device.submit(*this, job_)) await_job();
      if (!job_.error) return;
      if (attempt == runtime::kRunAttempts || !in_time) throw Error(*job_.error);
    }
  }

  void get_output(size_t position, std::span<uint8_t> tensor) const {
    from_wire(package_->inference.outputs[position].layout, job_.buffers.outputs[position], tensor);
  }

  std::vector<OperandSize> inputs, outputs;

 private:
  // The device's own deadlines bound this wait.
  void await_job() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return std::exchange(ended_, false); });
  }

  void job_ended(runtime::Job& /*job*/) override {
    {
      const std::lock_guard lock(mutex_);
      ended_ = true;
    }
    changed_.notify_one();
  }
  void warn(const std::string& message) override { coral_.warn(message); }
  void outage_began(const Error& /*problem*/) override {}
  Bytes firmware() override { return coral_.firmware(); }

  OpenCoral::Core& coral_;
  const std::shared_ptr<const Package> package_;
  runtime::Program program_;
  std::vector<Bytes> memory_;
  runtime::Job job_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool ended_ = false;
};

BareOperator::BareOperator(OpenCoral& coral, ByteView custom_options, std::string name,
                           const void* model)
    : core_(std::make_unique<Core>(*coral.core_, custom_options, std::move(name), model)) {}

BareOperator::~BareOperator() = default;

const std::vector<OperandSize>& BareOperator::inputs() const { return core_->inputs; }

const std::vector<OperandSize>& BareOperator::outputs() const { return core_->outputs; }

void BareOperator::run(std::span<const ByteView> inputs,
                       std::span<const std::span<uint8_t>> outputs, size_t batch) {
  check_operands(inputs, core_->inputs, batch, "input");
  check_operands(outputs, core_->outputs, batch, "output");
  for (size_t item = 0; item < batch; ++item) {
    const auto part_of = [&](auto tensor, const OperandSize& size) {
      return tensor.subspan(item * size.bytes, size.bytes);
    };
    for (size_t position = 0; position < inputs.size(); ++position)
      core_->set_input(position, part_of(inputs[position], core_->inputs[position]));
    core_->infer();
    for (size_t position = 0; position < outputs.size(); ++position)
      core_->get_output(position, part_of(outputs[position], core_->outputs[position]));
  }
}

}  // namespace tpu
