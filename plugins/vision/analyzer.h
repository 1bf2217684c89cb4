#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plugins/vision/frame/scaler.h"
#include "plugins/vision/result.h"
#include "tpuinfer/model.h"
#include "tpuinfer/outputs.h"

namespace tpu::vision {

/// How a YOLO model writes its boxes, for graphs that leave it open.
enum class BoxFormat { kAuto, kCentres, kCorners, kCentresInPixels, kCornersInPixels };

/// The real values that pixels 0 to 255 stand for, for models that leave it open.
enum class InputRange { kAuto, kZeroToOne, kMinusOneToOne, kZeroTo255, kImagenet };

/// What is settled when a model is loaded.
struct AnalyzerOptions {
  Task task = Task::kAuto;
  Fit fit = Fit::kAuto;
  BoxFormat box_format = BoxFormat::kAuto;
  InputRange input_range = InputRange::kAuto;
  std::filesystem::path labels_file;           // the user's, which comes first
  std::filesystem::path fallback_labels_file;  // the catalogue's, for a model with none inside
};

/// What may change between two inferences.
struct DecodeSettings {
  float threshold = 0.5F;
  float candidate_threshold = 0.1F;
  float iou_threshold = 0.45F;
  int max_detections = 100;
  int top_k = 3;
  std::vector<int> classes;          // from Analyzer::parse_classes; empty keeps all
  float min_size = 0, max_size = 1;  // of a box's longer side, over the frame's
  /// The sides of the picture that is decoded, over the frame's longer side. The engine sets them.
  float width = 1, height = 1;

  /// `box` is in fractions of that picture.
  bool keeps_size(const Box& box) const {
    const float size = std::max(box.width() * width, box.height() * height);
    return size >= min_size && size <= max_size;
  }
};

/// What was decided about a model, in words for the user.
struct Interpretation {
  Task task = Task::kRaw;
  Fit fit = Fit::kStretch;
  std::string family;          // "SSD", "YOLOv8", "MoveNet"
  std::string why;             // "its one output is a vector of probabilities"
  std::string input;           // "pixels scaled to 0..1, as YOLO is trained"
  std::string output;          // "80 classes; boxes as centres, in fractions"
  std::string labels;          // "80, from the archive in the model"
  bool gives_picture = false;  // an image filter, which is raw and yet understood
  std::vector<std::string> warnings;
};

/// Knows what a model's tensors mean: how to make its input from a frame, and results from its
/// outputs. It works from the graph and the metadata alone.
class Analyzer {
 public:
  /// `model` is Session::model(), and must outlive this. Throws Error for a task that the graph
  /// cannot serve, or a bad label file.
  Analyzer(const Model& model, const AnalyzerOptions& options);
  ~Analyzer();

  const Interpretation& interpretation() const;
  /// Throws Error if the model does not take one picture.
  const TensorFormat& picture() const;
  /// Throws the same. `flipped`: Session::input_is_flipped(0). kAuto is the interpretation's fit.
  /// `nearest` is as in TensorFormat, and counts only for a family that loses nothing by it.
  Scaler make_scaler(const FrameFormat& frame, bool flipped, Fit fit = Fit::kAuto,
                     bool nearest = false) const;
  /// Class numbers from names or numbers between commas. Throws Error for one that the model
  /// lacks. Any thread may call it, as it may those above.
  std::vector<int> parse_classes(std::string_view list) const;

  /// Fills in the task and its lists; the other fields are the caller's. One thread at a time.
  Result decode(Outputs& outputs, const Placement& placement, const DecodeSettings& settings);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tpu::vision
