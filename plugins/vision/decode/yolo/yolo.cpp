// YOLOv5 and later: a box and scores for each of some thousand anchors.
#include <algorithm>
#include <array>
#include <cmath>

#include "plugins/vision/decode/hits.h"
#include "plugins/vision/decode/shortcut/yolo_shortcut.h"
#include "plugins/vision/decode/values.h"
#include "plugins/vision/decode/yolo/head.h"

namespace tpu::vision {
namespace {

/// Corners are always in order. A size is smaller than its centre over much of the picture.
BoxShape shape_by_values(const TableValues& boxes) {
  constexpr int kSamples = 128, kEnough = 16;
  int ordered = 0, reversed = 0;
  float leftmost = INFINITY, rightmost = 0;
  for (int row = 0; row < boxes.table.rows; row += (boxes.table.rows / kSamples) | 1) {
    const float left = boxes.at(row, 0), right = boxes.at(row, 2);
    reversed += right < left || boxes.at(row, 3) < boxes.at(row, 1);
    if (right <= left) continue;
    ++ordered;
    leftmost = std::min(leftmost, left);
    rightmost = std::max(rightmost, left);
  }
  const bool corners =
      ordered >= kEnough && reversed * kEnough < ordered && rightmost > 2 * leftmost;
  return corners ? BoxShape::kCorners : BoxShape::kCentres;
}

class YoloDecoder final : public Decoder {
 public:
  YoloDecoder(const ModelFacts& facts, const YoloHead& head)
      : graph_(facts.graph), head_(head), shortcut_(YoloShortcut::plan(facts.running, head)) {}

  void decode(Outputs& outputs, const Placement& placement, const DecodeSettings& settings,
              Result& result) override {
    ObjectList objects(placement, settings, result);
    const float floor = objects.floor();
    hits_.clear();
    const auto consider = [&](const TableValues& scores, int row) {
      const Hit hit = best_class(scores, row, floor);
      if (hit.score >= floor && keeps(settings, hit.class_id)) hits_.add(hit);
    };

    if (const auto rows = shortcut_
                              ? shortcut_->rows_from(outputs, head_.gate(floor), settings.classes)
                              : std::nullopt) {
      if (rows->empty()) return;
      const Tensor& one = shortcut_->row();
      const TableValues few{
          {kNoTensor, static_cast<int>(rows->size() / one.bytes()), head_.scores.columns, true},
          {one, *rows}};
      for (int row = 0; row < few.table.rows; ++row) consider(few, row);
      return suppress(few, settings.iou_threshold, objects);
    }

    const TableValues scores{head_.scores, {graph_, head_.scores.tensor, outputs}};
    for (const int row :
         search_.rows_reaching(head_.gate(floor), graph_.tensors[scores.table.tensor], scores,
                               head_.first_score, head_.gate_columns()))
      consider(scores, row);
    suppress({head_.boxes, {graph_, head_.boxes.tensor, outputs}}, settings.iou_threshold, objects);
  }

 private:
  Hit best_class(const TableValues& scores, int row, float floor) const {
    const float first = scores.at(row, head_.first_score);
    if (head_.end_to_end) {
      const std::optional<int> class_id = to_class(scores.at(row, head_.first_score + 1));
      return {class_id ? first : 0, row, class_id.value_or(0)};
    }
    if (head_.objectness && !(first >= head_.gate(floor))) return {0, row, 0};
    const int class_id = scores.highest(row, head_.first_class(), head_.classes);
    const float score = scores.at(row, head_.first_class() + class_id);
    return {head_.objectness ? score * first : score, row, class_id};
  }

  void suppress(const TableValues& boxes, float iou_threshold, ObjectList& objects) {
    const BoxShape shape = head_.shape == BoxShape::kUnknown ? shape_by_values(boxes) : head_.shape;
    hits_.file(
        objects, head_.end_to_end ? INFINITY : iou_threshold,
        [&](int row) { return box_of(boxes, row, shape); },
        [&](int row) { return keypoints_of(boxes, row); });
  }

  Box box_of(const TableValues& boxes, int row, BoxShape shape) const {
    std::array<float, 4> v{boxes.at(row, 0), boxes.at(row, 1), boxes.at(row, 2), boxes.at(row, 3)};
    const bool large = *std::max_element(v.begin(), v.end()) > kLargestFraction;
    if (head_.units == BoxUnits::kBySize ? large : head_.units == BoxUnits::kPixels) {
      v = {v[0] / width(), v[1] / height(), v[2] / width(), v[3] / height()};
    }
    if (shape == BoxShape::kCorners) return {v[0], v[1], v[2], v[3]};
    return box_centred_on(v[0], v[1], v[2], v[3]);
  }

  std::vector<Keypoint> keypoints_of(const TableValues& points, int row) const {
    std::vector<Keypoint> keypoints(head_.keypoints);
    int column = head_.first_extra();
    // Some exports give keypoints in pixels beside boxes in fractions.
    bool pixels = false;
    for (Keypoint& point : keypoints) {
      point = {points.at(row, column), points.at(row, column + 1),
               head_.keypoint_width == 3 ? points.at(row, column + 2) : 1};
      pixels |= std::max(point.x, point.y) > kLargestFraction;
      column += head_.keypoint_width;
    }
    if (pixels) {
      for (Keypoint& point : keypoints)
        point = {point.x / width(), point.y / height(), point.score};
    }
    return keypoints;
  }

  float width() const { return static_cast<float>(head_.input_width); }
  float height() const { return static_cast<float>(head_.input_height); }

  const Graph& graph_;
  YoloHead head_;
  std::optional<YoloShortcut> shortcut_;
  TableSearch search_;
  Hits hits_;
};

}  // namespace

Reading read_yolo(const ModelFacts& facts) {
  Reading reading;
  if (!facts.allows(Task::kDetect) && !facts.allows(Task::kPose) && !facts.allows(Task::kSegment))
    return reading;
  const std::optional<YoloHead> head = find_yolo_head(facts, reading.warnings);
  if (!head) return reading;
  if (facts.demands(Task::kSegment)) {
    if (!head->masks) return {};
    fail(ErrorCode::kUnsupported,
         "the masks of a YOLO mask (segment) export are not decoded; task=detect gives its boxes, "
         "and task=raw its tensors");
  }
  reading.decoder = std::make_unique<YoloDecoder>(facts, *head);
  reading.task = head->keypoints ? Task::kPose : Task::kDetect;
  reading.family = family_of(*head);
  reading.why = evidence_for(*head, facts.graph);
  reading.output = describe(*head);
  reading.classes = head->classes;
  if (head->keypoints == kPersonKeypoints && head->classes <= 1) reading.usual_labels = {"person"};
  reading.fit = Fit::kLetterbox;
  reading.trained_range = InputRange::kZeroToOne;
  reading.always_trained_so = true;
  reading.fractions = {head->scores.tensor};
  return reading;
}

}  // namespace tpu::vision
