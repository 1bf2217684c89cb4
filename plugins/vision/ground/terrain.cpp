#include "plugins/vision/ground/terrain.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>

namespace tpu::vision {
namespace {

/// SRTM marks a void with the first. Other makers have other marks, all far from any land's height.
constexpr int16_t kVoid = INT16_MIN, kLowestLand = -500, kHighestLand = 9000;
/// The gap of a void that has no edge in its row or its column.
constexpr uint16_t kUnfilled = UINT16_MAX;
constexpr double kMetresPerDegree = 111'000;

bool is_void(int16_t height) { return height < kLowestLand || height > kHighestLand; }

double spacing_of(const Patch::Extent& extent) { return kMetresPerDegree / extent.rows_per_degree; }

/// A place's row and column in the patch, with their fractions.
std::pair<double, double> cell_of(const Patch::Extent& extent, Place place) {
  const double east = place.longitude - extent.west;
  const double wrapped = east > 180 ? east - 360 : east < -180 ? east + 360 : east;
  return {(extent.north - place.latitude) * extent.rows_per_degree - extent.first_row,
          wrapped * extent.columns_per_degree - extent.first_column};
}

/// Gives each void the mean of the next heights in four directions, the nearer weighing more.
std::vector<uint16_t> fill_voids(Patch& patch) {
  std::vector<int16_t>& heights = patch.heights;
  if (std::ranges::none_of(heights, is_void)) return {};
  struct Guess {
    float sum = 0, weight = 0;
    int steps = INT_MAX;
  };
  std::vector<Guess> guesses(heights.size());
  const auto sweep = [&](int first, int stride, int count) {
    for (int step = 0, edge = -1; step < count; ++step) {
      const int index = first + step * stride;
      if (!is_void(heights[index])) edge = step;
      if (edge < 0 || edge == step) continue;
      Guess& guess = guesses[index];
      const float weight = 1.0F / static_cast<float>(step - edge);
      guess.sum += weight * static_cast<float>(heights[first + edge * stride]);
      guess.weight += weight;
      guess.steps = std::min(guess.steps, step - edge);
    }
  };
  const int rows = patch.extent.rows, columns = patch.extent.columns;
  for (int row = 0; row < rows; ++row) {
    sweep(row * columns, 1, columns);
    sweep((row + 1) * columns - 1, -1, columns);
  }
  for (int column = 0; column < columns; ++column) {
    sweep(column, columns, rows);
    sweep((rows - 1) * columns + column, -columns, rows);
  }
  std::vector<uint16_t> gaps(heights.size());
  for (size_t i = 0; i < heights.size(); ++i) {
    if (!is_void(heights[i])) continue;
    const Guess& guess = guesses[i];
    gaps[i] =
        static_cast<uint16_t>(std::min<double>(guess.steps * spacing_of(patch.extent), kUnfilled));
    if (guess.weight > 0) heights[i] = static_cast<int16_t>(std::lround(guess.sum / guess.weight));
  }
  return gaps;
}

bool is_sound(const Patch::Extent& extent) {
  constexpr int kMostPerDegree = 7200;
  const auto fits = [](int first, int count, int per_degree) {
    return per_degree > 0 && per_degree <= kMostPerDegree && first >= 0 && first < per_degree &&
           count >= 2 && count <= per_degree + 1 - first;
  };
  return fits(extent.first_row, extent.rows, extent.rows_per_degree) &&
         fits(extent.first_column, extent.columns, extent.columns_per_degree);
}

}  // namespace

Terrain::Terrain(std::vector<Patch> patches) {
  for (Patch& patch : patches) {
    std::vector<uint16_t> gaps = fill_voids(patch);
    patches_.push_back({std::move(patch), std::move(gaps)});
  }
}

std::vector<uint8_t> Terrain::bytes() const {
  std::vector<uint8_t> all;
  const auto append = [&all](const void* data, size_t size) {
    all.resize(all.size() + size);
    std::memcpy(&all[all.size() - size], data, size);
  };
  for (const auto& [patch, gaps] : patches_) {
    std::vector<int16_t> measured = patch.heights;
    for (size_t i = 0; i < gaps.size(); ++i) {
      if (gaps[i] > 0) measured[i] = kVoid;
    }
    append(&patch.extent, sizeof patch.extent);
    append(measured.data(), std::span(measured).size_bytes());
  }
  return all;
}

std::optional<Terrain> Terrain::parse(std::span<const uint8_t> bytes) {
  std::vector<Patch> patches;
  while (!bytes.empty()) {
    Patch& patch = patches.emplace_back();
    if (bytes.size() < sizeof patch.extent) return std::nullopt;
    std::memcpy(&patch.extent, bytes.data(), sizeof patch.extent);
    bytes = bytes.subspan(sizeof patch.extent);
    if (!is_sound(patch.extent)) return std::nullopt;
    const size_t size = sizeof(int16_t) * patch.extent.rows * patch.extent.columns;
    if (bytes.size() < size) return std::nullopt;
    patch.heights.resize(size / sizeof(int16_t));
    std::memcpy(patch.heights.data(), bytes.data(), size);
    bytes = bytes.subspan(size);
  }
  return Terrain(std::move(patches));
}

std::optional<Terrain::Sample> Terrain::at(Place place) const {
  for (const auto& [patch, gaps] : patches_) {
    const int rows = patch.extent.rows, columns = patch.extent.columns;
    const auto [y, x] = cell_of(patch.extent, place);
    if (!(y >= 0 && y <= rows - 1 && x >= 0 && x <= columns - 1)) continue;
    const int row = std::min(static_cast<int>(y), rows - 2);
    const int column = std::min(static_cast<int>(x), columns - 2);
    const int top = row * columns + column, bottom = top + columns;
    const double down = y - row, across = x - column;
    const auto blend = [&](const auto& values) {
      const double upper = values[top] + across * (values[top + 1] - values[top]);
      const double lower = values[bottom] + across * (values[bottom + 1] - values[bottom]);
      return upper + down * (lower - upper);
    };
    if (!gaps.empty() &&
        std::max({gaps[top], gaps[top + 1], gaps[bottom], gaps[bottom + 1]}) == kUnfilled) {
      return std::nullopt;
    }
    return Sample{blend(patch.heights), gaps.empty() ? 0 : blend(gaps), spacing_of(patch.extent)};
  }
  return std::nullopt;
}

bool Terrain::has_void_near(Place place, double metres) const {
  return std::ranges::any_of(patches_, [&](const Mended& mended) {
    if (mended.gaps.empty()) return false;
    const Patch::Extent& extent = mended.patch.extent;
    const auto [top, left] = cell_of(extent, moved(place, {metres, -metres}));
    const auto [bottom, right] = cell_of(extent, moved(place, {-metres, metres}));
    const auto within = [](double index, int count) {
      return static_cast<int>(std::clamp<double>(index, 0, count));
    };
    const int first = within(left, extent.columns), end = within(right + 2, extent.columns);
    for (int row = within(top, extent.rows); row < within(bottom + 2, extent.rows); ++row) {
      for (int column = first; column < end; ++column) {
        if (mended.gaps[row * extent.columns + column] > 0) return true;
      }
    }
    return false;
  });
}

}  // namespace tpu::vision
