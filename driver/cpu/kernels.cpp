#include "driver/cpu/kernels.h"

#include <algorithm>

namespace tpu::cpu {
namespace {

using enum OpCode;

constexpr size_t kAny = SIZE_MAX;

/// A kernel refuses a missing operand when it asks for it; only the most are counted here.
struct Kernel {
  Step (*prepare)(const Node&);
  size_t most_inputs, most_outputs;
  std::vector<OpCode> codes;
  std::string_view custom_code;
};

const Kernel* find_kernel(OpCode code, std::string_view custom_code) {
  static const std::vector<Kernel> kernels = {
      {prepare_convolution, 3, 1, {kConv2D}},
      {prepare_transpose_convolution, 4, 1, {kTransposeConv}},
      {prepare_fully_connected, 3, 1, {kFullyConnected}},
      {prepare_depthwise, 3, 1, {kDepthwiseConv2D}},
      {prepare_pooling, 1, 1, {kAveragePool2D, kMaxPool2D, kL2Pool2D}},
      {prepare_binary, 2, 1, {kAdd, kSub, kMul, kDiv, kMaximum, kMinimum, kPow}},
      {prepare_binary, 2, 1, {kFloorDiv, kFloorMod, kSquaredDifference, kPrelu}},
      {prepare_comparison, 2, 1, {kLess, kLessEqual, kGreater, kGreaterEqual, kEqual, kNotEqual}},
      {prepare_select, 3, 1, {kSelect, kSelectV2}},
      {prepare_unary, 1, 1, {kLogistic, kTanh, kRelu, kRelu6, kReluN1To1, kLeakyRelu, kHardSwish}},
      {prepare_unary, 1, 1, {kExp, kLog, kSqrt, kRsqrt, kSquare, kAbs, kFloor, kRound, kNeg}},
      {prepare_softmax, 1, 1, {kSoftmax}},
      {prepare_log_softmax, 1, 1, {kLogSoftmax}},
      {prepare_l2_normalization, 1, 1, {kL2Normalization}},
      {prepare_reshape, 2, 1, {kReshape, kSqueeze, kExpandDims}},
      {prepare_join, kAny, 1, {kConcatenation, kPack}},
      {prepare_unpack, 1, kAny, {kUnpack}},
      {prepare_split, 2, kAny, {kSplit}},
      {prepare_split_v, 3, kAny, {kSplitV}},
      {prepare_detection, 3, 4, {kCustom}, kDetectionPostProcessOp},
  };
  for (const Kernel& kernel : kernels)
    if (std::count(kernel.codes.begin(), kernel.codes.end(), code) > 0 &&
        (code != kCustom || kernel.custom_code == custom_code))
      return &kernel;
  return nullptr;
}

}  // namespace

bool only_reshapes(OpCode code) {
  const Kernel* kernel = find_kernel(code, {});
  return kernel && kernel->prepare == prepare_reshape;
}

Step prepare(const Node& node) {
  const Operator& op = node.op();
  const Kernel* kernel = find_kernel(op.code, op.custom_code);
  if (!kernel) node.refuse(ErrorCode::kUnsupported, "the operator is not supported");
  if (op.inputs.size() > kernel->most_inputs || op.outputs.size() > kernel->most_outputs)
    node.refuse(ErrorCode::kBadModel, concat("it has too many operands (", op.inputs.size(),
                                             " in, ", op.outputs.size(), " out)"));
  return kernel->prepare(node);
}

}  // namespace tpu::cpu
