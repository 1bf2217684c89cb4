// YOLOv5 and later: a box and scores for each of some thousand anchors.
#include <algorithm>
#include <array>
#include <cmath>

#include "plugins/vision/decode/byte_search.h"
#include "plugins/vision/decode/objects.h"
#include "plugins/vision/decode/shortcut/yolo_shortcut.h"
#include "plugins/vision/decode/values.h"
#include "plugins/vision/decode/yolo_head.h"

namespace tpu::vision {
namespace {

/// An anchor with its best class.
struct Hit {
  float score;
  int row, class_id;

  /// Scores are coarse and often tie; the lower anchor then wins.
  bool operator<(const Hit& other) const {
    return score != other.score ? score < other.score : row > other.row;
  }
};

/// The outputs of one inference.
struct Sheet {
  Table table;
  Values values;

  float at(int row, int column) const { return values[table.at(row, column)]; }
};

/// Corners are always in order. A size is smaller than its centre over much of the picture.
BoxShape shape_by_values(const Sheet& boxes) {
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
  YoloDecoder(const Evidence& evidence, const YoloHead& head)
      : graph_(evidence.graph),
        head_(head),
        shortcut_(YoloShortcut::plan(evidence.running, head)) {}

  void decode(Outputs& outputs, const Placement& placement, const DecodeSettings& settings,
              Result& result) override {
    ObjectList objects(placement, settings, result);
    const float floor = objects.floor();
    hits_.clear();
    const auto consider = [&](const Sheet& scores, int row) {
      const Hit hit = best_class(scores, row, floor);
      if (hit.score >= floor && keeps(settings, hit.class_id)) hits_.push_back(hit);
    };

    if (const auto rows =
            shortcut_ ? shortcut_->rows_from(outputs, head_.gate(floor)) : std::nullopt) {
      if (rows->empty()) return;
      const Tensor& one = shortcut_->row();
      const Sheet few{
          {kNoTensor, static_cast<int>(rows->size() / one.bytes()), head_.scores.columns, true},
          {one, *rows}};
      for (int row = 0; row < few.table.rows; ++row) consider(few, row);
      return suppress(few, settings.iou_threshold, objects);
    }

    const Sheet scores{head_.scores, {graph_, head_.scores.tensor, outputs}};
    if (is_8_bit(graph_.tensors[scores.table.tensor])) {
      for (const int row : promising_rows(scores, head_.gate(floor))) consider(scores, row);
    } else {
      for (int row = 0; row < scores.table.rows; ++row) consider(scores, row);
    }
    suppress({head_.boxes, {graph_, head_.boxes.tensor, outputs}}, settings.iou_threshold, objects);
  }

 private:
  /// The anchors of an 8-bit tensor that pass the gate, found without converting a score.
  const std::vector<int>& promising_rows(const Sheet& scores, float gate) {
    const Table& table = scores.table;
    const Tensor& tensor = graph_.tensors[table.tensor];
    search_.start(table.rows);
    const std::optional<uint8_t> limit = lowest_level(tensor, gate);
    if (!limit) return search_.found_rows();
    const auto columns = static_cast<size_t>(head_.gate_columns());
    const uint8_t* first = scores.values.data() + table.at(0, head_.first_score);
    if (table.rows_first) {
      while (row_starts_.size() < static_cast<size_t>(table.rows)) {
        row_starts_.push_back(static_cast<uint32_t>(table.at(row_starts_.size(), 0)));
      }
      search_.look_along_rows(first, row_starts_, columns, sign_flip(tensor), *limit);
    } else {
      for (size_t column = 0; column < columns; ++column) {
        search_.look_down_column(first + table.at(0, column), sign_flip(tensor), *limit);
      }
    }
    return search_.found_rows();
  }

  Hit best_class(const Sheet& scores, int row, float floor) const {
    const float first = scores.at(row, head_.first_score);
    if (head_.end_to_end) {
      const std::optional<int> class_id = to_class(scores.at(row, head_.first_score + 1));
      return {class_id ? first : 0, row, class_id.value_or(0)};
    }
    Hit best{0, row, 0};
    if (head_.objectness && !(first >= head_.gate(floor))) return best;
    for (int class_id = 0; class_id < head_.classes; ++class_id) {
      const float score = scores.at(row, head_.first_class() + class_id);
      if (score > best.score) best = {score, row, class_id};
    }
    if (head_.objectness) best.score *= first;
    return best;
  }

  /// Greedy, within each class. Hits come off a heap, so those that are never reached cost little.
  void suppress(const Sheet& boxes, float iou_threshold, ObjectList& objects) {
    const BoxShape shape = head_.shape == BoxShape::kUnknown ? shape_by_values(boxes) : head_.shape;
    kept_.clear();
    std::make_heap(hits_.begin(), hits_.end());
    for (auto end = hits_.end(); end != hits_.begin() && !objects.closed_to(hits_[0].score);) {
      std::pop_heap(hits_.begin(), end--);
      const Hit& hit = *end;
      const Box box = box_of(boxes, hit.row, shape);
      const auto hides = [&](const std::pair<int, Box>& other) {
        return other.first == hit.class_id &&
               intersection_over_union(other.second, box) > iou_threshold;
      };
      if (!head_.end_to_end && std::any_of(kept_.begin(), kept_.end(), hides)) continue;
      if (objects.add(hit.class_id, hit.score, box, keypoints_of(boxes, hit.row)))
        kept_.emplace_back(hit.class_id, box);
    }
  }

  Box box_of(const Sheet& boxes, int row, BoxShape shape) const {
    std::array<float, 4> v{boxes.at(row, 0), boxes.at(row, 1), boxes.at(row, 2), boxes.at(row, 3)};
    const bool large = *std::max_element(v.begin(), v.end()) > kLargestFraction;
    if (head_.units == BoxUnits::kBySize ? large : head_.units == BoxUnits::kPixels) {
      v = {v[0] / width(), v[1] / height(), v[2] / width(), v[3] / height()};
    }
    if (shape == BoxShape::kCorners) return {v[0], v[1], v[2], v[3]};
    return {v[0] - v[2] / 2, v[1] - v[3] / 2, v[0] + v[2] / 2, v[1] + v[3] / 2};
  }

  std::vector<Keypoint> keypoints_of(const Sheet& sheet, int row) const {
    std::vector<Keypoint> keypoints(head_.keypoints);
    int column = head_.first_extra();
    // Some exports give keypoints in pixels beside boxes in fractions.
    bool pixels = false;
    for (Keypoint& point : keypoints) {
      point = {sheet.at(row, column), sheet.at(row, column + 1),
               head_.keypoint_width == 3 ? sheet.at(row, column + 2) : 1};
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
  RowSearch search_;
  std::vector<uint32_t> row_starts_;
  std::vector<Hit> hits_;
  std::vector<std::pair<int, Box>> kept_;  // with their classes
};

}  // namespace

Reading read_yolo(const Evidence& evidence) {
  Reading reading;
  if (!evidence.allows(Task::kDetect) && !evidence.allows(Task::kPose) &&
      !evidence.allows(Task::kSegment))
    return reading;
  const std::optional<YoloHead> head = find_yolo_head(evidence, reading.warnings);
  if (!head) return reading;
  if (evidence.demands(Task::kSegment)) {
    if (!head->masks) return {};
    fail(ErrorCode::kUnsupported,
         "the masks of a YOLO mask (segment) export are not decoded; task=detect gives its boxes, "
         "and task=raw its tensors");
  }
  reading.decoder = std::make_unique<YoloDecoder>(evidence, *head);
  reading.task = head->keypoints ? Task::kPose : Task::kDetect;
  reading.family = family_of(*head);
  reading.output = describe(*head);
  reading.classes = head->classes;
  if (head->keypoints == kPersonKeypoints && head->classes <= 1) reading.usual_labels = {"person"};
  reading.fit = Fit::kLetterbox;
  reading.trained_range = InputRange::kZeroToOne;
  reading.always_trained_so = true;
  return reading;
}

}  // namespace tpu::vision
