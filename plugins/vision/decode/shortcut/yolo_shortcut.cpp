#include "plugins/vision/decode/shortcut/yolo_shortcut.h"

#include <algorithm>

#include "plugins/vision/decode/values.h"

namespace tpu::vision {
namespace {

constexpr size_t kMostLevels = 8;
constexpr size_t kBatch = 16;

std::optional<AnchorBatch> runnable(std::optional<NarrowGraph> narrow, size_t size,
                                    AnchorView view) try {
  if (!narrow) return std::nullopt;
  return AnchorBatch(std::move(*narrow), size, view);
} catch (const Error&) {
  return std::nullopt;  // the session reports it, if the whole graph cannot run either
}

}  // namespace

/// Asks the operators themselves, so that the limit is exact.
void YoloShortcut::Level::aim_at(float gate, size_t output_column) {
  HostGraph& host = single.host();
  const Values output(host.graph().output(0), host.tensor(host.graph().outputs[0]));
  limit = lowest_level([&](uint8_t level) {
    host.tensor(scores.input)[scores.first] = tables[scores_table].stored(level);
    host.run();
    return output[output_column] >= gate;
  });
}

void YoloShortcut::Level::append_rows(std::span<const int> anchors, Bytes& rows) {
  while (!anchors.empty()) {
    AnchorBatch& batch = many && anchors.size() > kBatch / 3 ? *many : single;
    const size_t count = std::min(anchors.size(), batch.size());
    batch.append_rows(anchors.first(count), tables, rows);
    anchors = anchors.subspan(count);
  }
}

std::optional<YoloShortcut> YoloShortcut::plan(const Graph& graph, const YoloHead& head) {
  const Table& table = head.scores;
  // Boxes of unknown shape are told by the values of all anchors.
  if (table.tensor != head.boxes.tensor || head.shape == BoxShape::kUnknown) return std::nullopt;
  const auto rows = static_cast<size_t>(table.rows), columns = static_cast<size_t>(table.columns);
  const AnchorView view =
      table.rows_first ? AnchorView{1, rows, columns} : AnchorView{columns, rows, 1};

  YoloShortcut shortcut;
  shortcut.first_score_ = head.first_score;
  shortcut.gate_columns_ = head.gate_columns();
  for (size_t first = 0; first < rows;) {
    std::optional<NarrowGraph> narrow = narrow_graph(graph, table.tensor, view, first, 1);
    if (!narrow || shortcut.levels_.size() == kMostLevels) return std::nullopt;
    const auto source =
        source_of_columns(narrow->graph, shortcut.first_score_, shortcut.gate_columns_);
    if (!source) return std::nullopt;
    std::vector<ChipTable> tables;
    std::optional<size_t> scores_table;
    for (const NarrowGraph::ChipFeed& feed : narrow->chip_feeds) {
      if (feed.input == source->input) scores_table = tables.size();
      tables.emplace_back(graph, feed.chip_tensor, feed.view);
    }
    const size_t anchors = narrow->anchors;
    std::optional<AnchorBatch> single = runnable(std::move(narrow), 1, view);
    if (!scores_table || !single) return std::nullopt;
    shortcut.levels_.push_back(
        {std::move(*single),
         runnable(narrow_graph(graph, table.tensor, view, first, kBatch), kBatch, view),
         std::move(tables), *scores_table, *source});
    first += anchors;
  }
  return shortcut;
}

std::optional<ByteView> YoloShortcut::rows_from(Outputs& outputs, float gate,
                                                std::span<const int> classes) {
  if (gate_columns_ == 1) classes = {};
  for (Level& level : levels_) {
    for (ChipTable& table : level.tables) {
      if (!table.bind(outputs)) return std::nullopt;
    }
  }
  rows_.clear();
  for (Level& level : levels_) {
    if (gate_ != gate) level.aim_at(gate, first_score_);
    if (!level.limit) continue;
    ChipTable& scores = level.tables[level.scores_table];
    level.append_rows(scores.search(level.scores.first, gate_columns_, *level.limit, classes),
                      rows_);
  }
  gate_ = gate;
  return rows_;
}

}  // namespace tpu::vision
