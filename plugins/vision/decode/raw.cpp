// Image filters and models of no known family: their outputs go to the application as they are.
#include "plugins/vision/decode/decoder.h"
#include "plugins/vision/decode/input.h"

namespace tpu::vision {
namespace {

class RawDecoder final : public Decoder {
 public:
  explicit RawDecoder(const Graph& graph) : graph_(graph) {}

  void decode(Outputs& outputs, const Placement&, const DecodeSettings&, Result& result) override {
    for (const int index : graph_.outputs) {
      const ByteView bytes = outputs.tensor(index);
      Tensor description = graph_.tensors[index];
      description.data = {};  // a result may outlive the model
      // A custom operator's outputs may be stored with no shape.
      if (description.bytes() != bytes.size()) {
        description.shape = {static_cast<int32_t>(bytes.size() / element_size(description.type))};
      }
      result.tensors.push_back({std::move(description), Bytes(bytes.begin(), bytes.end())});
    }
  }

 private:
  const Graph& graph_;
};

}  // namespace

Reading read_filter(const Evidence& evidence) {
  const Graph& graph = evidence.graph;
  if (!evidence.demands(Task::kAuto) || !evidence.picture || graph.outputs.size() != 1) return {};
  const Tensor &input = graph.input(0), &output = graph.output(0);
  const std::optional<TensorFormat> given = picture_of(output);
  // Scores have a quantisation of their own, even where the compiler has hidden what made them.
  const bool stored_alike = input.quantized() && output.quantization == input.quantization &&
                            output.type == input.type && output.shape.size() == input.shape.size();
  if (!given || given->channels != evidence.picture->channels || !stored_alike) return {};
  return {.decoder = std::make_unique<RawDecoder>(graph),
          .task = Task::kRaw,
          .family = "image filter",
          .output = concat("a picture of ", given->width, "x", given->height,
                           ", which the element tpufilter shows")};
}

Reading read_raw(const Evidence& evidence) {
  const size_t count = evidence.graph.outputs.size();
  return {.decoder = std::make_unique<RawDecoder>(evidence.graph),
          .task = Task::kRaw,
          .family = evidence.demands(Task::kRaw) ? "not looked for" : "unknown",
          .output = concat(count, count == 1 ? " tensor" : " tensors", ", not decoded")};
}

}  // namespace tpu::vision
