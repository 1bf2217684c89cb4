// The Hungarian method by shortest augmenting paths, where a row may also stay single.

#include "plugins/vision/track/assignment.h"

namespace tpu::vision {

Assignment::Assignment() {
  constexpr size_t kUsual = 128;
  offers_.reserve(8 * kUsual);
  rows_.reserve(kUsual);
  columns_.reserve(kUsual);
  reached_.reserve(kUsual);
  column_of_.reserve(kUsual);
}

void Assignment::start(int rows, int columns) {
  offers_.clear();
  rows_.assign(rows, {});
  columns_.assign(columns, {});
  column_of_.assign(rows, kNone);
}

void Assignment::offer(int row, int column, float gain) {
  if (rows_[row].end == 0) rows_[row].first = offers_.size();
  offers_.push_back({column, gain});
  rows_[row].end = offers_.size();
}

std::span<const int> Assignment::solve() {
  for (size_t row = 0; row < rows_.size(); ++row) add_row(static_cast<int>(row));
  return column_of_;
}

void Assignment::reach_from(int row, double loss) {
  for (size_t i = rows_[row].first; i < rows_[row].end; ++i) {
    Column& column = columns_[offers_[i].column];
    const double total = loss + rows_[row].profit + column.price - offers_[i].gain;
    if (column.reached_from == kNone) {
      reached_.push_back(offers_[i].column);
    } else if (column.settled || total >= column.loss) {
      continue;
    }
    column.reached_from = row;
    column.loss = total;
  }
}

int Assignment::nearest_open_column() const {
  int best = kNone;
  for (const int index : reached_) {
    const Column& column = columns_[index];
    if (column.settled) continue;
    // Among equals a free column ends the search, which keeps a heap of like boxes cheap.
    if (best == kNone || column.loss < columns_[best].loss ||
        (column.loss == columns_[best].loss && column.row == kNone)) {
      best = index;
    }
  }
  return best;
}

// Finds the chain of swaps that loses least. It ends at a free column, or by leaving a row single.
void Assignment::add_row(int row) {
  int single = row, last_column = kNone;
  double loss = 0;
  reached_.clear();
  reach_from(row, 0);
  for (int next; (next = nearest_open_column()) != kNone && columns_[next].loss < loss;) {
    Column& column = columns_[next];
    if (column.row == kNone) {
      last_column = next;
      loss = column.loss;
      break;
    }
    column.settled = true;
    if (column.loss + rows_[column.row].profit < loss) {
      single = column.row;
      loss = column.loss + rows_[single].profit;
    }
    reach_from(column.row, column.loss);
  }

  rows_[row].profit = -loss;
  for (const int index : reached_) {
    Column& column = columns_[index];
    if (!column.settled) continue;
    column.price += loss - column.loss;
    rows_[column.row].profit -= loss - column.loss;
  }
  if (last_column == kNone) std::swap(last_column, column_of_[single]);
  while (last_column != kNone) {
    const int taker = columns_[last_column].reached_from;
    columns_[last_column].row = taker;
    std::swap(last_column, column_of_[taker]);
  }
  for (const int index : reached_) {
    columns_[index].reached_from = kNone;
    columns_[index].settled = false;
  }
}

}  // namespace tpu::vision
