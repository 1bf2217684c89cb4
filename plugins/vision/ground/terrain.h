// The heights of the ground in one neighbourhood, held in memory.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "plugins/vision/ground/earth.h"

namespace tpu::vision {

/// Some rows and columns of a tile of one degree, whose outermost samples lie on its borders.
struct Patch {
  struct Extent {
    int32_t north, west;  // of the tile, in degrees
    int32_t rows_per_degree, columns_per_degree;
    int32_t first_row, first_column, rows, columns;
  };

  Extent extent;
  std::vector<int16_t> heights;  // metres above sea level, in rows from the north-west
};

class Terrain {
 public:
  struct Sample {
    double height = 0;   // metres above sea level
    double gap = 0;      // metres to where it was measured, which is 0 outside a void
    double spacing = 0;  // metres between the samples
  };

  /// Where they overlap, the first counts. A void is filled in from its edges.
  explicit Terrain(std::vector<Patch> patches);
  /// From what bytes() gave. Nothing for any others.
  static std::optional<Terrain> parse(std::span<const uint8_t> bytes);
  std::vector<uint8_t> bytes() const;

  /// Between the four samples around the place. Nothing where it has none.
  std::optional<Sample> at(Place place) const;
  /// Whether there is one within so many metres to the north, south, east or west.
  bool has_void_near(Place place, double metres) const;

 private:
  struct Mended {
    Patch patch;
    std::vector<uint16_t> gaps;  // for each height; empty if it has no void
  };

  std::vector<Mended> patches_;
};

}  // namespace tpu::vision
