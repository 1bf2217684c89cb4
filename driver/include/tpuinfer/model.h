#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tpuinfer/graph.h"

namespace tpu {

/// What a model's TFLITE_METADATA says of one input or output. Often nothing.
struct TensorMetadata {
  /// real input = (pixel - mean) / deviation; one value each, or one for each channel.
  std::vector<float> mean, deviation;
  /// Names of label files in the ZIP archive at the end of the model.
  std::vector<std::string> label_files;
};

/// The same for a whole model.
struct Metadata {
  std::vector<TensorMetadata> inputs;   // one for each of the graph's inputs
  std::vector<TensorMetadata> outputs;  // likewise
};

/// What the Edge TPU operators of a model put on the link.
struct ChipTraffic {
  size_t cached_bytes = 0;       // parameters, sent once; all the others are for each inference
  size_t streamed_bytes = 0;     // parameters that the chip does not keep
  size_t instruction_bytes = 0;  // the compiled code
  size_t input_bytes = 0;        // with their padding
  size_t output_bytes = 0;       // likewise
  size_t scratch_bytes = 0;      // what the chip parks on the host; both directions together

  /// All but the cached bytes.
  size_t bytes_per_inference() const {
    return streamed_bytes + instruction_bytes + input_bytes + output_bytes + scratch_bytes;
  }
};

class Model;
/// How a model is held; a session keeps its own alive.
using ModelPtr = std::shared_ptr<const Model>;

/// A parsed and checked .tflite file, plain or compiled. It never changes, so threads may share it.
/// What it hands out, the bytes of its constants included, lasts as long as it does.
class Model {
 public:
  /// Throws Error: kBadModel, kUnsupported, or as read_file() does.
  static ModelPtr load(const std::filesystem::path& path);
  /// `name` stands for the model in messages. Throws Error: kBadModel or kUnsupported.
  static ModelPtr from_bytes(Bytes bytes, std::string name);
  /// The segments of a split model, in order and none of them null, as one model. They connect by
  /// tensor name. Throws Error if they do not: kInvalidArgument.
  static ModelPtr join(const std::vector<ModelPtr>& segments);

  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  /// The file's first graph, which is the one that runs.
  const Graph& graph() const { return graph_; }
  /// What the file says of that graph's inputs and outputs.
  const Metadata& metadata() const { return metadata_; }
  /// The file's name; of a joined model, the first segment's.
  const std::string& name() const { return name_; }
  /// Empty unless the model was loaded from a file.
  const std::filesystem::path& path() const { return path_; }
  /// The whole file, with any archive at its end; of a joined model, the last segment's.
  ByteView bytes() const;
  /// What a joined model was made of; otherwise empty.
  const std::vector<ModelPtr>& segments() const { return segments_; }
  /// The plain model that the simulator packaged, with the same tensor indices; otherwise null.
  const Model* wrapped() const { return wrapped_.get(); }
  /// Whether any operator runs on an Edge TPU.
  bool compiled() const;
  /// All zero for a plain model.
  ChipTraffic chip_traffic() const;

 private:
  friend class ModelFactory;
  Model() = default;

  std::string name_;
  std::filesystem::path path_;
  Bytes bytes_;
  std::vector<Bytes> aligned_constants_;
  std::vector<ModelPtr> segments_;
  ModelPtr wrapped_;
  Graph graph_;
  Metadata metadata_;
};

/// X.tflite for X_edgetpu.tflite, whether or not it exists; nothing for any other name.
std::optional<std::filesystem::path> plain_twin_path(const std::filesystem::path& compiled);

}  // namespace tpu
