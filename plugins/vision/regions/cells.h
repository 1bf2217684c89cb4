#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "plugins/vision/result.h"

namespace tpu::vision {

/// Some of the cells of a coarse grid over the frame.
struct Cells {
  static constexpr int kSide = 16;

  std::array<uint16_t, kSide> rows{};  // a bit for each column, from the left

  void add(int column, int row) { rows[row] |= 1U << column; }
  /// Whether they hold all of the box that is in the frame.
  bool cover(const Box& box) const {
    const auto first = [](float side) {
      return std::clamp(static_cast<int>(side * kSide), 0, kSide - 1);
    };
    const auto end = [](float side) {
      return std::clamp(static_cast<int>(std::ceil(side * kSide)), 1, kSide);
    };
    const unsigned columns = (1U << end(box.right)) - (1U << first(box.left));
    for (int row = first(box.top); row < end(box.bottom); ++row)
      if ((rows[row] & columns) != columns) return false;
    return true;
  }
  bool operator==(const Cells&) const = default;
};

}  // namespace tpu::vision
