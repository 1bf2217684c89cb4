#include "plugins/vision/decode/table.h"

namespace tpu::vision {

const std::vector<int>& TableSearch::rows_reaching(float least, const Tensor& tensor,
                                                   const TableValues& all, int first, int count) {
  const Table& table = all.table;
  rows_.clear();
  if (!is_8_bit(tensor)) {
    for (int row = 0; row < table.rows; ++row) {
      int column = first;
      while (column < first + count && !(all.at(row, column) >= least)) ++column;
      if (column < first + count) rows_.push_back(row);
    }
    return rows_;
  }
  const std::optional<uint8_t> limit = lowest_level(tensor, least);
  if (!limit) return rows_;
  search_.start(table.rows);
  const uint8_t* bytes = all.values.data() + table.at(0, first);
  if (table.rows_first) {
    while (row_starts_.size() < static_cast<size_t>(table.rows))
      row_starts_.push_back(static_cast<uint32_t>(table.at(row_starts_.size(), 0)));
    search_.look_along_rows(bytes, row_starts_, count, sign_flip(tensor), *limit);
  } else {
    for (int column = 0; column < count; ++column)
      search_.look_down_column(bytes + table.at(0, column), sign_flip(tensor), *limit);
  }
  return search_.found_rows();
}

TableReader::TableReader(const Graph& graph, const Table& table)
    : tensor_(graph.tensors[table.tensor]), all_{table} {
  if (!is_chip_bytes(graph, table.tensor)) return;
  const auto rows = static_cast<size_t>(table.rows), columns = static_cast<size_t>(table.columns);
  on_chip_.emplace(graph, table.tensor,
                   table.rows_first ? AnchorView{1, rows, columns} : AnchorView{columns, rows, 1});
  row_tensor_ = {"", tensor_.type, {table.columns}, tensor_.quantization};
  row_bytes_.resize(columns);
}

void TableReader::bind(Outputs& outputs) {
  in_place_ = on_chip_ && on_chip_->bind(outputs);
  if (!in_place_) all_.values = {tensor_, outputs.tensor(all_.table.tensor)};
}

const std::vector<int>& TableReader::rows_reaching(float least, int first, int count) {
  static const std::vector<int> none;
  if (!in_place_ || !on_chip_) return search_.rows_reaching(least, tensor_, all_, first, count);
  const std::optional<uint8_t> limit = lowest_level(tensor_, least);
  return limit ? on_chip_->search(first, count, *limit, {}) : none;
}

TableReader::Row TableReader::row(int index) {
  if (!in_place_ || !on_chip_) return {all_, index};
  on_chip_->gather(index, row_bytes_.data());
  return {{{kNoTensor, 1, all_.table.columns, true}, {row_tensor_, row_bytes_}}, 0};
}

}  // namespace tpu::vision
