#include "plugins/vision/decode/shortcut/chip_table.h"

#include <algorithm>

#include "plugins/vision/decode/values.h"

namespace tpu::vision {

bool is_chip_bytes(const Graph& graph, int tensor) {
  const Operator* op = graph.producer(tensor);
  return op && op->is_custom(kEdgeTpuOp) && is_8_bit(graph.tensors[tensor]);
}

ChipTable::ChipTable(const Graph& graph, int tensor, AnchorView view)
    : tensor_(tensor), view_(view), sign_flip_(sign_flip(graph.tensors[tensor])) {}

void ChipTable::find_lines(const Layout& layout) {
  layout_ = &layout;
  wire_flip_ = layout.flipped_width ? 0x80 : 0;
  std::vector<Layout::Run> runs = layout.runs;
  std::ranges::sort(runs, {}, &Layout::Run::target);

  const size_t length = line_length();
  lines_.clear();
  size_t done = 0;  // of the tensor's bytes
  for (const Layout::Run& run : runs) {
    if (run.target != done) return lines_.clear();
    for (size_t piece = 0; piece < run.count; ++piece, done += run.length) {
      const size_t source = run.source + piece * run.stride;
      // A piece that starts within a line must go on from where the last one ended.
      const size_t missing = lines_.size() * length - done;
      if (missing != 0 && source != lines_.back() + length - missing) return lines_.clear();
      for (size_t i = missing; i < run.length; i += length)
        lines_.push_back(static_cast<uint32_t>(source + i));
    }
  }
  if (done != view_.columns() * view_.anchors) lines_.clear();
}

bool ChipTable::bind(Outputs& outputs) {
  const std::optional<RawOutput> raw = outputs.raw(tensor_);
  if (!raw) return false;
  if (raw->layout != layout_) find_lines(*raw->layout);
  wire_ = raw->bytes.data();
  return !lines_.empty();
}

const std::vector<int>& ChipTable::search(size_t first_column, size_t count, uint8_t limit,
                                          std::span<const int> wanted) {
  // A pass along the rows reads at least a word of each, and costs more than a few more words do.
  constexpr size_t kWord = 4, kWidestGap = 12;
  const bool along_rows = view_.inner > 1;
  const auto is_wanted = [&](size_t column) {
    return wanted.empty() || std::ranges::find(wanted, static_cast<int>(column)) != wanted.end();
  };
  search_.start(static_cast<int>(view_.anchors));
  for (size_t column = 0; column < count; ++column) {
    if (!is_wanted(column)) continue;
    size_t begin = column, end = column + 1;
    for (size_t next = end; next < count && next <= end + (along_rows ? kWidestGap : 0); ++next)
      if (is_wanted(next)) end = next + 1;
    if (along_rows && count >= kWord) {
      begin = std::min(begin, count - kWord);
      end = std::max(end, begin + kWord);
    }
    look_at(first_column + begin, first_column + end, limit);
    column = end - 1;
  }
  return search_.found_rows();
}

void ChipTable::look_at(size_t column, size_t end, uint8_t limit) {
  const uint8_t flip = wire_flip_ ^ sign_flip_;
  while (column < end) {
    if (view_.inner == 1) {
      search_.look_down_column(wire_ + lines_[column++], flip, limit);
      continue;
    }
    const size_t skipped = column % view_.inner,
                 width = std::min(view_.inner - skipped, end - column);
    const std::span<const uint32_t> lines(&lines_[column / view_.inner * view_.anchors],
                                          view_.anchors);
    search_.look_along_rows(wire_ + skipped, lines, width, flip, limit);
    column += width;
  }
}

void ChipTable::gather(size_t anchor, uint8_t* columns) const {
  const uint8_t flip = wire_flip_;
  if (view_.inner == 1) {
    for (const uint32_t line : lines_) *columns++ = wire_[line + anchor] ^ flip;
    return;
  }
  for (size_t line = anchor; line < lines_.size(); line += view_.anchors) {
    const uint8_t* from = wire_ + lines_[line];
    columns = flip == 0 ? std::copy_n(from, view_.inner, columns)
                        : std::transform(from, from + view_.inner, columns,
                                         [flip](uint8_t byte) { return byte ^ flip; });
  }
}

}  // namespace tpu::vision
