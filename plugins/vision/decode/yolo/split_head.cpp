// YOLOv8 and later without the end of the head, as Frigate takes them for the Coral. Each side of a
// box is still a distribution over its distance from the cell's centre.
#include "plugins/vision/decode/anchor_decoder.h"
#include "plugins/vision/decode/origin.h"
#include "plugins/vision/decode/yolo/graph.h"
#include "plugins/vision/decode/yolo/outputs.h"

namespace tpu::vision {
namespace {

constexpr int kBins = 16, kDistributionColumns = kBoxColumns * kBins;

class SplitHeadDecoder final : public AnchorDecoder {
 public:
  SplitHeadDecoder(const Graph& graph, const Table& boxes, const Scores& scores,
                   const AnchorGrid& grid)
      : AnchorDecoder(graph, boxes, scores), grid_(grid) {}

 private:
  /// The mean of a softmax over the bins, in cells.
  static float distance(const TableReader::Row& values, int side) {
    constexpr float kNegligible = -7;  // under a thousandth of the top bin, so not worth an exp()
    const int first = side * kBins;
    const float top = values[first + values.highest(first, kBins)];
    float sum = 0, moment = 0;
    for (int bin = 0; bin < kBins; ++bin) {
      const float below = values[first + bin] - top;
      if (below < kNegligible) continue;
      const float weight = std::exp(below);
      sum += weight;
      moment += weight * static_cast<float>(bin);
    }
    return moment / sum;
  }

  Box box_of(int anchor, const TableReader::Row& values) const override {
    const Box cell = grid_.cell_of(anchor);
    return {cell.left + (0.5F - distance(values, 0)) * cell.width(),
            cell.top + (0.5F - distance(values, 1)) * cell.height(),
            cell.left + (0.5F + distance(values, 2)) * cell.width(),
            cell.top + (0.5F + distance(values, 3)) * cell.height()};
  }

  AnchorGrid grid_;
};

struct SplitHead {
  Table boxes, scores;
  int first_score = 0;
  bool order_is_a_guess = false;
};

/// With 64 classes both tables are as wide. Nearly every class's logit is far below 0.
void settle_order(const Graph& graph, SplitHead& head) {
  const Origin first = origin_of(graph, head.boxes.tensor),
               second = origin_of(graph, head.scores.tensor);
  const auto middle = [](const Origin& origin) {
    return origin.range ? origin.range->low + origin.range->high : 0;
  };
  if (second.is_probability()) return;
  if (first.is_probability() || middle(first) < middle(second)) {
    std::swap(head.boxes, head.scores);
  } else {
    head.order_is_a_guess = middle(first) == middle(second);
  }
}

std::optional<SplitHead> find_split_head(const Graph& graph, const TensorFormat& picture) {
  if (graph.outputs.size() > 3) return std::nullopt;
  std::vector<Table> tables;
  for (const int tensor : graph.outputs) {
    const std::optional<Table> table = as_table(graph, tensor, picture);
    if (!table || (!tables.empty() && table->rows != tables[0].rows)) return std::nullopt;
    tables.push_back(*table);
  }
  if (tables.size() == 1) {
    const std::vector<HeadPart> parts = head_parts(graph, tables[0].tensor, tables[0].columns);
    if (parts.size() != 2 || parts[0].width != kDistributionColumns ||
        parts[1].source != OpCode::kConv2D || tables[0].columns <= kDistributionColumns)
      return std::nullopt;
    return SplitHead{tables[0], tables[0], kDistributionColumns};
  }
  if (tables.size() ==
      3) {  // each anchor's best logit, which the classes' own search makes needless
    const auto best = std::ranges::find(tables, 1, &Table::columns);
    if (best == tables.end()) return std::nullopt;
    tables.erase(best);
  }
  SplitHead head{tables[0], tables[1]};
  if (head.boxes.columns == head.scores.columns) settle_order(graph, head);
  if (head.boxes.columns != kDistributionColumns) std::swap(head.boxes, head.scores);
  if (head.boxes.columns != kDistributionColumns ||
      origin_of(graph, head.boxes.tensor).is_probability())
    return std::nullopt;
  return head;
}

}  // namespace

Reading read_split_yolo(const ModelFacts& facts) {
  if (!facts.allows(Task::kDetect) || !facts.picture) return {};
  const std::optional<SplitHead> head = find_split_head(facts.graph, *facts.picture);
  if (!head) return {};
  const AnchorGrid grid(head->boxes.rows, facts.picture->width, facts.picture->height);
  const int classes = head->scores.columns - head->first_score;
  if (grid.per_cell() != 1 || classes > kMaxClasses) return {};

  const bool logits = !origin_of(facts.graph, head->scores.tensor).is_probability();
  const AnchorDecoder::Scores scores{
      .table = head->scores, .first_column = head->first_score, .scale = {logits}};
  Reading reading{
      .decoder = std::make_unique<SplitHeadDecoder>(facts.running, head->boxes, scores, grid),
      .task = Task::kDetect,
      .family = "YOLOv8, v9 or 11 with a split head",
      .why = concat("it gives 4x", kBins, " bins and class scores for each of ", head->boxes.rows,
                    " anchors, which is 1 to each cell of YOLO's grids"),
      .output =
          concat(count_classes(classes), logits ? " as logits" : "", "; boxes as distributions"),
      .classes = classes,
      .fit = Fit::kLetterbox,
      .trained_range = InputRange::kZeroToOne,
      .always_trained_so = true};
  (logits ? reading.logits : reading.fractions).push_back(head->scores.tensor);
  if (head->order_is_a_guess) {
    reading.warnings.push_back(
        concat("two outputs are alike, and ", describe(facts.graph.tensors[head->boxes.tensor]),
               " is taken for the boxes; if they are wrong, export the whole head"));
  }
  return reading;
}

}  // namespace tpu::vision
