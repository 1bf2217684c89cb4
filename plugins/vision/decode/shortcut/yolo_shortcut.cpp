#include "plugins/vision/decode/shortcut/yolo_shortcut.h"

#include <algorithm>

#include "plugins/vision/decode/shortcut/column_source.h"
#include "plugins/vision/decode/values.h"

namespace tpu::vision {
namespace {

constexpr size_t kMostLevels = 8;

}  // namespace

YoloShortcut::Level::Level(const Graph& whole, NarrowGraph narrow, size_t scores_feed,
                           size_t first_score_column)
    : host(std::move(narrow.graph)),
      output(host.tensor(host.graph().outputs[0])),
      scores_table(scores_feed),
      first_score(first_score_column) {
  for (const NarrowGraph::ChipFeed& feed : narrow.chip_feeds) {
    tables.emplace_back(ChipTable(whole, feed.chip_tensor, feed.view), host.tensor(feed.input));
  }
  for (NarrowGraph::ConstantFeed& feed : narrow.constant_feeds) {
    constants.emplace_back(std::move(feed.by_anchor), host.tensor(feed.input));
  }
}

/// Asks the operators themselves, so that the limit is exact.
void YoloShortcut::Level::aim_at(float gate, size_t output_column) {
  limit = lowest_level([&](uint8_t level) {
    auto& [table, input] = tables[scores_table];
    input[first_score] = table.stored(level);
    host.run();
    return Values(host.graph().output(0), output)[output_column] >= gate;
  });
}

void YoloShortcut::Level::append_row(size_t anchor, Bytes& rows) {
  for (const auto& [table, input] : tables) table.gather(anchor, input.data());
  for (const auto& [by_anchor, input] : constants) {
    std::copy_n(&by_anchor[anchor * input.size()], input.size(), input.data());
  }
  host.run();
  rows.insert(rows.end(), output.begin(), output.end());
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
    std::optional<NarrowGraph> narrow = narrow_graph(graph, table.tensor, view, first);
    if (!narrow || shortcut.levels_.size() == kMostLevels) return std::nullopt;
    const auto source =
        source_of_columns(narrow->graph, shortcut.first_score_, shortcut.gate_columns_);
    if (!source) return std::nullopt;
    size_t feed = 0;
    while (feed < narrow->chip_feeds.size() && narrow->chip_feeds[feed].input != source->input)
      ++feed;
    if (feed == narrow->chip_feeds.size()) return std::nullopt;
    first += narrow->anchors;
    try {
      shortcut.levels_.emplace_back(graph, std::move(*narrow), feed, source->first);
    } catch (const Error&) {
      return std::nullopt;  // the session reports it, if the whole graph cannot run either
    }
  }
  return shortcut;
}

std::optional<ByteView> YoloShortcut::rows_from(Outputs& outputs, float gate) {
  for (Level& level : levels_) {
    for (auto& [table, input] : level.tables) {
      if (!table.bind(outputs)) return std::nullopt;
    }
  }
  rows_.clear();
  for (Level& level : levels_) {
    if (gate_ != gate) level.aim_at(gate, first_score_);
    if (!level.limit) continue;
    ChipTable& scores = level.tables[level.scores_table].first;
    for (const int anchor : scores.search(level.first_score, gate_columns_, *level.limit)) {
      level.append_row(anchor, rows_);
    }
  }
  gate_ = gate;
  return rows_;
}

}  // namespace tpu::vision
