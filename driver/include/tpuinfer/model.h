#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tpuinfer/graph.h"

namespace tpu {

/// What a model's TFLITE_METADATA and signature say of one input or output. Often nothing.
struct TensorMetadata {
  std::string name;
  std::string signature_name;
  /// real input = (pixel - mean) / deviation; one value each, or one for each channel.
  std::vector<float> mean, deviation;
  /// Names of label files in the ZIP archive at the end of the model.
  std::vector<std::string> label_files;
};

struct Metadata {
  std::string name;
  std::vector<TensorMetadata> inputs;   // one for each of the graph's inputs
  std::vector<TensorMetadata> outputs;  // likewise
};

/// What the Edge TPU operators of a model put on the link.
struct ChipTraffic {
  size_t cached_bytes = 0;  // parameters, sent once; all the others are for each inference
  size_t streamed_bytes = 0;
  size_t instruction_bytes = 0;
  size_t input_bytes = 0;
  size_t output_bytes = 0;
  size_t scratch_bytes = 0;  // both directions together

  size_t bytes_per_inference() const {
    return streamed_bytes + instruction_bytes + input_bytes + output_bytes + scratch_bytes;
  }
};

class Model;
using ModelPtr = std::shared_ptr<const Model>;

/// A parsed and checked .tflite file, plain or compiled. It never changes, so threads may share it.
/// The functions that make one throw Error.
class Model {
 public:
  static ModelPtr load(const std::filesystem::path& path);
  /// `name` stands for the model in messages.
  static ModelPtr from_bytes(Bytes bytes, std::string name);
  /// The segments of a split model, in order, as one model. They connect by tensor name.
  static ModelPtr join(const std::vector<ModelPtr>& segments);
  /// For the simulator: the file `packaged`, standing in for the plain model that it was made of.
  static ModelPtr wrap(const ModelPtr& plain, Bytes packaged);

  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  const Graph& graph() const { return graph_; }
  const Metadata& metadata() const { return metadata_; }
  /// The file's name.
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
  ChipTraffic chip_traffic() const;

 private:
  Model() = default;
  static std::shared_ptr<Model> parse(Bytes bytes, std::string name);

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
