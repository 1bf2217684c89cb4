// Ground, as cells of one grid of latitude and longitude, so that any two runs can be added up.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "plugins/vision/ground/earth.h"

namespace tpu::feed {

/// A cell is about 4.4 m from south to north. The journal's format depends on it.
inline constexpr int kCellsPerDegree = 25'000;

/// Neighbouring cells of one row, counted from the equator and from Greenwich.
struct Strip {
  int row = 0, first = 0, end = 0;

  bool is_on_earth() const;
  bool operator==(const Strip&) const = default;
};

/// The south-west corner of a cell.
vision::Place corner_of(int row, int column);

/// The cells whose middles lie within a convex outline.
std::vector<Strip> strips_within(std::span<const vision::Place> outline);

class Coverage {
 public:
  /// Closed, with the ground on its left.
  using Ring = std::vector<vision::Place>;
  /// The outline of one piece of ground, and then those of the gaps in it.
  using Patch = std::vector<Ring>;

  /// Gives the cells that it lacked.
  Coverage add(std::span<const Strip> strips);

  bool is_empty() const { return rows_.empty(); }
  std::vector<Strip> strips() const;
  double square_metres() const;
  /// No ring crosses another, or touches itself.
  std::vector<Patch> patches() const;

 private:
  /// Gives the parts of it that were new.
  std::vector<Strip> add_one(Strip strip);

  std::map<int, std::map<int, int>> rows_;  // each strip's end by its first; none touches another
};

}  // namespace tpu::feed
