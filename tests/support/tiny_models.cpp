#include "tests/support/tiny_models.h"

#include "driver/model/graph_builder.h"
#include "driver/model/tflite_writer.h"

namespace tpu::test {
namespace {

using enum DataType;

constexpr float kPixelScale = 1.0F / 128;
constexpr float kWeightScale = 1.0F / 16;
constexpr int kWeightZero = 128;
constexpr int kGrid = 8, kCells = kGrid * kGrid;

Quantization pixels() { return per_tensor(kPixelScale, 128); }
Quantization logits() { return per_tensor(1.0F / 8, 128); }
Quantization probabilities() { return per_tensor(1.0F / 256, 0); }

/// The picture, averaged down to cells x cells.
int add_averaged_input(GraphBuilder& builder, int size, int cells) {
  const int image = builder.add_input("image", kUint8, {1, size, size, 3}, pixels());
  const int means = builder.add_tensor("means", kUint8, {1, cells, cells, 3}, pixels());
  const int step = size / cells;
  builder.add_operator(OpCode::kAveragePool2D, {image}, {means},
                       {.stride_w = step, .stride_h = step, .filter_w = step, .filter_h = step});
  return means;
}

/// A 1x1 convolution; `weights` has three for each output channel.
int add_mix(GraphBuilder& builder, const std::string& name, int input,
            const std::vector<float>& weights, float bias) {
  const int channels = static_cast<int>(weights.size() / 3);
  Bytes stored;
  for (const float weight : weights)
    stored.push_back(static_cast<uint8_t>(kWeightZero + weight / kWeightScale));
  const std::vector<int32_t> biases(channels,
                                    static_cast<int32_t>(bias / (kPixelScale * kWeightScale)));
  Shape shape = builder.graph().tensors[input].shape;
  shape.back() = channels;
  const int filter = builder.add_constant(name + "/weights", kUint8, {channels, 1, 1, 3}, stored,
                                          per_tensor(kWeightScale, kWeightZero));
  const int offsets = builder.add_constant(name + "/bias", kInt32, {channels}, bytes_of(biases),
                                           per_tensor(kPixelScale * kWeightScale, 0));
  const int output = builder.add_tensor(name, kUint8, shape, logits());
  builder.add_operator(OpCode::kConv2D, {input, filter, offsets}, {output});
  return output;
}

int add_reshape(GraphBuilder& builder, const std::string& name, int input, const Shape& shape) {
  const int extents = builder.add_constant(name + "/shape", kInt32,
                                           {static_cast<int32_t>(shape.size())}, bytes_of(shape));
  const int output = builder.add_tensor(name, kUint8, shape, logits());
  builder.add_operator(OpCode::kReshape, {input, extents}, {output});
  return output;
}

int add_anchors(GraphBuilder& builder) {
  constexpr float kSide = 1.0F / kGrid;
  std::vector<float> anchors;
  for (int y = 0; y < kGrid; ++y)
    for (int x = 0; x < kGrid; ++x)
      anchors.insert(anchors.end(), {(y + 0.5F) * kSide, (x + 0.5F) * kSide, kSide, kSide});
  return builder.add_constant("anchors", kFloat32, {kCells, 4}, bytes_of(anchors));
}

}  // namespace

Bytes tiny_classifier() {
  GraphBuilder builder;
  const int mean = add_averaged_input(builder, 32, 1);
  const int mixed = add_mix(builder, "mixed", mean, {4, -2, -2, -2, 4, -2, -2, -2, 4}, 0);
  const int flat = add_reshape(builder, "logits", mixed, {1, 3});
  const int scores = builder.add_tensor("scores", kUint8, {1, 3}, probabilities());
  builder.add_operator(OpCode::kSoftmax, {flat}, {scores});
  builder.mark_output(scores);
  return write_tflite(builder.graph(), "tiny classifier");
}

Bytes tiny_detector() {
  GraphBuilder builder;
  const int means = add_averaged_input(builder, 64, kGrid);
  const int mixed =
      add_mix(builder, "mixed", means, {0, 0, 0, 6, -3, -3, -3, 6, -3, -3, -3, 6}, -6);
  const int flat = add_reshape(builder, "logits", mixed, {1, kCells, 4});
  const int scores = builder.add_tensor("scores", kUint8, {1, kCells, 4}, probabilities());
  builder.add_operator(OpCode::kLogistic, {flat}, {scores});
  const int offsets = add_mix(builder, "offsets", means, std::vector<float>(12), 0);
  const int codes = add_reshape(builder, "codes", offsets, {1, kCells, 4});

  const std::vector<int> outputs = {builder.add_tensor("boxes", kFloat32, {1, 20, 4}),
                                    builder.add_tensor("classes", kFloat32, {1, 20}),
                                    builder.add_tensor("best_scores", kFloat32, {1, 20}),
                                    builder.add_tensor("count", kFloat32, {1})};
  Operator& last =
      builder.add_operator(OpCode::kCustom, {codes, scores, add_anchors(builder)}, outputs);
  last.custom_code = kDetectionPostProcessOp;
  last.custom_options = {{"max_detections", 20},
                         {"max_classes_per_detection", 1},
                         {"num_classes", 3},
                         {"nms_score_threshold", 0.05},
                         {"nms_iou_threshold", 0.6},
                         {"y_scale", 10},
                         {"x_scale", 10},
                         {"h_scale", 5},
                         {"w_scale", 5}};
  for (const int output : outputs) builder.mark_output(output);
  return write_tflite(builder.graph(), "tiny detector");
}

}  // namespace tpu::test
