#pragma once

#include <span>
#include <vector>

namespace tpu::vision {

/// Pairs rows with columns, each at most once, for the greatest total gain. Only the pairs that
/// were offered are looked at, so far-apart objects cost nothing. Its buffers are reused.
class Assignment {
 public:
  static constexpr int kNone = -1;

  Assignment();

  void start(int rows, int columns);
  /// Rows must come in ascending order, and the gain be positive.
  void offer(int row, int column, float gain);
  /// The column of each row, or kNone. Valid until the next start().
  std::span<const int> solve();

 private:
  struct Offer {
    int column;
    float gain;
  };
  struct Row {
    size_t first = 0, end = 0;  // in offers_
    double profit = 0;          // the gain of its pair, less its column's price
  };
  struct Column {
    int row = kNone;
    double price = 0;
    // Of the search for one row:
    int reached_from = kNone;
    double loss = 0;
    bool settled = false;
  };

  void reach_from(int row, double loss);
  int nearest_open_column() const;
  void add_row(int row);

  std::vector<Offer> offers_;
  std::vector<Row> rows_;
  std::vector<Column> columns_;
  std::vector<int> reached_, column_of_;
};

}  // namespace tpu::vision
