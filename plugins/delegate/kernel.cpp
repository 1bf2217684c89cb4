#include "plugins/delegate/kernel.h"

#include "plugins/delegate/messages.h"
#include "plugins/delegate/tensors.h"

namespace tpu::delegate {
namespace {

using tflite::Context;
using tflite::Node;
using tflite::Status;

/// What one node of one interpreter keeps.
class Kernel {
 public:
  explicit Kernel(ByteView custom_options) : custom_options_(custom_options) {}

  /// It is called again whenever a tensor has been resized.
  void prepare(Context& context, Node& node) {
    batch_ = 0;
    const auto* external = context.get_external_context(&context, tflite::kEdgeTpuContextType);
    if (!external)
      fail(ErrorCode::kInvalidArgument,
           "the interpreter has no Coral; give it the result of OpenDevice with "
           "SetExternalContext, before AllocateTensors");
    const std::shared_ptr<Device>& device = static_cast<const DeviceContext*>(external)->device();
    if (!op_ || device != device_) {
      op_.reset();
      device_ = device;
      op_.emplace(device_->coral, custom_options_, name_of(context, node), &context);
      inputs_.resize(op_->inputs().size());
      outputs_.resize(op_->outputs().size());
    }
    batch_ = fit_tensors(context, node, *op_);
  }

  void invoke(Context& context, Node& node) {
    if (batch_ == 0)
      fail(ErrorCode::kInvalidArgument, kEdgeTpuOp, " is not prepared; allocate the tensors first");
    for (size_t position = 0; position < inputs_.size(); ++position)
      inputs_[position] = data_of(context, node.inputs->values()[position]);
    for (size_t position = 0; position < outputs_.size(); ++position)
      outputs_[position] = data_of(context, node.outputs->values()[position]);
    op_->run(inputs_, outputs_, batch_);
  }

 private:
  static std::span<uint8_t> data_of(Context& context, int index) {
    const tflite::Tensor& tensor = tensor_at(context, index);
    if (!tensor.data)
      fail(ErrorCode::kInvalidArgument, "tensor ", index,
           " has no memory; allocate the tensors, and give the input in memory, not as a handle");
    return {tensor.data, tensor.bytes};
  }

  /// A kernel never learns the name of the model's file.
  static std::string name_of(Context& context, Node& node) {
    const std::span<int> inputs = node.inputs->values();
    return inputs.empty()
               ? std::string(kEdgeTpuOp)
               : concat(kEdgeTpuOp, " on ", tensor_at(context, inputs[0]).bytes, " bytes of input");
  }

  const ByteView custom_options_;  // in the model, which outlives the interpreter
  std::shared_ptr<Device> device_;
  std::optional<BareOperator> op_;
  size_t batch_ = 0;  // 0 unless the last prepare() succeeded
  std::vector<ByteView> inputs_;
  std::vector<std::span<uint8_t>> outputs_;
};

void* new_kernel(Context* /*context*/, const char* bytes, size_t length) {
  return new (std::nothrow) Kernel({reinterpret_cast<const uint8_t*>(bytes), length});
}

void delete_kernel(Context* /*context*/, void* kernel) { delete static_cast<Kernel*>(kernel); }

template <void (Kernel::*kStep)(Context&, Node&)>
Status call_kernel(Context* context, Node* node) {
  return guarded(
      [&] {
        if (!node->user_data) throw std::bad_alloc();
        (static_cast<Kernel*>(node->user_data)->*kStep)(*context, *node);
        return Status::kOk;
      },
      [&](const char* message) { context->report_error(context, "%s", message); }, Status::kError);
}

struct OwnDelegate {
  tflite::Padded<tflite::Delegate> visible;
  DeviceContext context;
};

// The usual way, ReplaceNodeSubsetsWithDelegateKernels, takes a registration by value. Its size
// depends on the host's version, and on 32-bit processors decides where the other arguments go. So
// the kernel is written into the host's own registration of each node instead. A host may call this
// again for the same nodes, or have had a kernel for them already.
Status adopt_nodes(Context* context, tflite::Delegate* delegate) {
  context->set_external_context(context, tflite::kEdgeTpuContextType,
                                &static_cast<OwnDelegate*>(delegate->data)->context);
  tflite::IntArray* plan = nullptr;
  if (context->get_execution_plan(context, &plan) != Status::kOk) return Status::kError;
  const tflite::Registration& own = *kernel_registration();
  for (const int index : plan->values()) {
    Node* node = nullptr;
    tflite::Registration* theirs = nullptr;
    if (context->get_node_and_registration(context, index, &node, &theirs) != Status::kOk)
      return Status::kError;
    if (theirs->builtin_code != tflite::kCustomCode || !theirs->custom_name ||
        theirs->custom_name != kEdgeTpuOp || theirs->invoke == own.invoke)
      continue;
    if (theirs->free && node->user_data) theirs->free(context, node->user_data);
    node->user_data = own.init(context, node->custom_initial_data, node->custom_initial_data_size);
    theirs->free = own.free;
    theirs->prepare = own.prepare;
    theirs->invoke = own.invoke;
    theirs->profiling_string = nullptr;
  }
  return Status::kOk;
}

}  // namespace

tflite::Registration* kernel_registration() {
  static tflite::Padded<tflite::Registration> registration{
      {new_kernel, delete_kernel, call_kernel<&Kernel::prepare>, call_kernel<&Kernel::invoke>}};
  return &registration.known;
}

tflite::Delegate* new_delegate(std::shared_ptr<Device> device) {
  auto* own = new OwnDelegate{{}, DeviceContext(std::move(device))};
  own->visible.known = {.data = own, .prepare = adopt_nodes, .flags = tflite::kAllowDynamicTensors};
  return &own->visible.known;
}

void delete_delegate(tflite::Delegate* delegate) {
  if (delegate) delete static_cast<OwnDelegate*>(delegate->data);
}

}  // namespace tpu::delegate
