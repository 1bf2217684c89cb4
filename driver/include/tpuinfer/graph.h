// A model's graph as plain structs, which threads may read together. In a graph that a Model hands
// out every index is in range, every tensor has one source, and operators are in an order that can
// be run. Whether an operator's operands and options make sense is checked by whoever runs it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tpuinfer/op_code.h"
#include "tpuinfer/tensor.h"

namespace tpu {

/// The values of Operator::custom_code that the driver runs.
inline constexpr std::string_view kEdgeTpuOp = "edgetpu-custom-op";
inline constexpr std::string_view kDetectionPostProcessOp = "TFLite_Detection_PostProcess";
inline constexpr std::string_view kPosenetDecoderOp = "PosenetDecoderOp";

/// Stands for an optional input that was left out.
inline constexpr int kNoTensor = -1;

/// kSame pads an image so that a stride of 1 keeps its size; kValid does not pad.
enum class Padding : int8_t { kSame, kValid };
/// What is applied to an operator's result. The host runs all but the last two.
enum class Activation : int8_t { kNone, kRelu, kReluN1To1, kRelu6, kTanh, kSignBit };

/// The options of all builtin operators, with their meanings in the .tflite format; each operator
/// reads the few that it has.
struct OperatorOptions {
  Padding padding = Padding::kSame;
  Activation activation = Activation::kNone;
  int32_t stride_w = 1, stride_h = 1;      // convolutions and pooling
  int32_t dilation_w = 1, dilation_h = 1;  // convolutions
  int32_t filter_w = 1, filter_h = 1;      // pooling
  int32_t axis = 0;                        // CONCATENATION, GATHER, PACK, UNPACK
  int32_t batch_dims = 0;                  // GATHER
  int32_t block_size = 0;                  // DEPTH_TO_SPACE, SPACE_TO_DEPTH
  int32_t weights_format = 0;              // FULLY_CONNECTED; 0 is plain
  float alpha = 0;                         // LEAKY_RELU
  float beta = 1;                          // SOFTMAX

  bool align_corners = false, half_pixel_centers = false;  // resizing
  bool adjoint_x = false, adjoint_y = false;               // BATCH_MATMUL
  bool symmetric = false;                                  // MIRROR_PAD: the edge is repeated

  // STRIDED_SLICE
  int32_t begin_mask = 0, end_mask = 0, ellipsis_mask = 0, new_axis_mask = 0, shrink_axis_mask = 0;
  bool end_is_offset = false;

  bool operator==(const OperatorOptions&) const = default;
};

/// Compiled code for the Edge TPU, which only the driver looks into.
struct Package;

/// One step of a graph.
struct Operator {
  OpCode code = OpCode::kCustom;
  std::vector<int> inputs;   // tensor indices, or kNoTensor
  std::vector<int> outputs;  // tensor indices
  OperatorOptions options;
  /// A custom operator's name, and its numeric and boolean options.
  std::string custom_code;
  std::map<std::string, double, std::less<>> custom_options;
  /// Set for the Edge TPU operator alone.
  std::shared_ptr<const Package> package;

  /// Whether it runs on an Edge TPU.
  bool on_chip() const { return package != nullptr; }
  /// Whether it is the custom operator of that name.
  bool is_custom(std::string_view which) const {
    return code == OpCode::kCustom && custom_code == which;
  }
  /// "CONV_2D", or a custom operator's own.
  std::string name() const { return code == OpCode::kCustom ? custom_code : to_string(code); }
};

/// A tensor's *index* is its place in `tensors`; an input's or output's *position* is its place in
/// `inputs` or `outputs`.
struct Graph {
  std::vector<Tensor> tensors;
  std::vector<Operator> operators;  // in running order
  std::vector<int> inputs;          // tensor indices
  std::vector<int> outputs;         // likewise

  /// As std::vector::at does, these throw std::out_of_range.
  const Tensor& input(size_t position) const { return tensors.at(inputs.at(position)); }
  const Tensor& output(size_t position) const { return tensors.at(outputs.at(position)); }
  /// The operator that writes a tensor, or null for an input or a constant.
  const Operator* producer(int tensor) const;
};

}  // namespace tpu
