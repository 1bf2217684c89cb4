#include "driver/cpu/kernels.h"

#include <algorithm>
#include <array>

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
      {prepare_batch_matmul, 2, 1, {kBatchMatMul}},
      {prepare_quantize, 1, 1, {kQuantize}},
      {prepare_dequantize, 1, 1, {kDequantize}},
      {prepare_cast, 1, 1, {kCast}},
      {prepare_shape, 1, 1, {kShape}},
      {prepare_transpose, 2, 1, {kTranspose}},
      {prepare_slice, 3, 1, {kSlice}},
      {prepare_strided_slice, 4, 1, {kStridedSlice}},
      {prepare_tile, 2, 1, {kTile}},
      {prepare_depth_and_space, 1, 1, {kDepthToSpace, kSpaceToDepth}},
      {prepare_pad, 3, 1, {kPad, kPadV2}},
      {prepare_mirror_pad, 2, 1, {kMirrorPad}},
      {prepare_batch_and_space, 3, 1, {kBatchToSpaceNd, kSpaceToBatchNd}},
      {prepare_gather, 2, 1, {kGather}},
      {prepare_gather_nd, 2, 1, {kGatherNd}},
      {prepare_reduction, 2, 1, {kMean, kSum, kReduceProd, kReduceMax, kReduceMin, kReduceAny}},
      {prepare_arg_extreme, 2, 1, {kArgMax, kArgMin}},
      {prepare_top_k, 2, 2, {kTopKV2}},
      {prepare_resize_nearest, 2, 1, {kResizeNearestNeighbor}},
      {prepare_resize_bilinear, 2, 1, {kResizeBilinear}},
      {prepare_posenet, 4, 5, {kCustom}, kPosenetDecoderOp},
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

bool is_elementwise(OpCode code) {
  const Kernel* kernel = find_kernel(code, {});
  const std::array families = {prepare_unary,    prepare_binary,     prepare_comparison,
                               prepare_quantize, prepare_dequantize, prepare_cast};
  return kernel && std::count(families.begin(), families.end(), kernel->prepare) > 0;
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

void run_once(const Operator& op, std::span<const Operand> operands, const Memory& memory) {
  Memory scratch = memory.remainder();
  if (const Step step = prepare(Node(op, operands, scratch, Kernels::kReference))) step();
}

}  // namespace tpu::cpu
