// What the tests of grafts share: models that are changed as retraining changes them.
#pragma once

#include <algorithm>
#include <random>
#include <string>

#include "driver/model/graft/graft.h"
#include "driver/model/graft/layer_bytes.h"
#include "driver/model/tflite_writer.h"
#include "tests/support/corpus.h"

namespace tpu::test {

inline const std::string kSsdName = "mobilenet_ssd_v2_coco_quant_postprocess";

/// A corpus model, compiled and plain.
struct Pair {
  explicit Pair(const std::string& name)
      : compiled(corpus_model(name + "_edgetpu")),
        twin(Model::load(*plain_twin_path(compiled->path()))) {}

  Bytes graft(const Model& plain) const {
    return graft::make_graft(plain, {*compiled, *twin}).file;
  }

  ModelPtr compiled, twin;
};

inline ModelPtr model_of(ByteView file) {
  return Model::from_bytes({file.begin(), file.end()}, "new.tflite");
}

inline ModelPtr model_of(const Graph& graph, ByteView metadata = {}) {
  return model_of(write_tflite(graph, "", metadata));
}

/// The part of `copy` that is `part` of the model's own file.
inline std::span<uint8_t> in_copy(Bytes& copy, const Model& model, ByteView part) {
  return std::span(copy).subspan(part.data() - model.bytes().data(), part.size());
}

/// The model's file, with the weights of operators `first` to `last` moved by up to `step`.
inline Bytes retrained(const Model& model, size_t first, size_t last, int step) {
  Bytes file(model.bytes().begin(), model.bytes().end());
  std::minstd_rand random(1);
  const Graph& graph = model.graph();
  for (const Operator& op : std::span(graph.operators).subspan(first, last - first + 1)) {
    if (!graft::has_weights(graph, op)) continue;
    for (uint8_t& weight : in_copy(file, model, graph.tensors[op.inputs[1]].data)) {
      const int moved = weight + static_cast<int>(random() % (2 * step + 1)) - step;
      weight = static_cast<uint8_t>(std::clamp(moved, 0, 255));
    }
  }
  return file;
}

}  // namespace tpu::test
