#include "plugins/vision/regions/grid.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

/// The tiles along x or y.
struct Run {
  /// `wanted` tiles, or if that is 0, as many as it takes of `natural` pixels.
  Run(int frame_side, int wanted, int natural, double overlap) : side(frame_side) {
    const double exact = wanted ? side / (wanted - (wanted - 1) * overlap) : natural;
    size = std::min(side, static_cast<int>(std::ceil(exact - 1e-6)));
    const double steps = std::ceil((side - size) / (size * (1 - overlap)) - 1e-6);
    count = size == side ? 1 : wanted ? wanted : 1 + static_cast<int>(steps);
    // A tile may have to start a pixel early, on a chroma sample, which must leave no gap.
    const auto would_gap = [&] { return count > 1 && side - size > (count - 1) * (size - 2); };
    while (wanted && size < side && would_gap()) ++size;
  }

  int start(int index) const { return count == 1 ? 0 : index * (side - size) / (count - 1); }

  int side, size, count;
};

/// 0 for text that is not a count.
int tile_count_in(std::string_view digits) {
  int count = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), count);
  if (end != digits.data() + digits.size() || digits.starts_with('-')) return 0;
  return error == std::errc::result_out_of_range ? kMostTiles + 1 : std::min(count, kMostTiles + 1);
}

}  // namespace

Tiling Tiling::parse(std::string_view text) {
  if (text == "off" || text == "auto") return {.on = text == "auto"};
  const size_t cross = std::min(text.find_first_of("xX"), text.size());
  const Tiling grid{true, tile_count_in(text.substr(0, cross)),
                    tile_count_in(text.substr(std::min(cross + 1, text.size())))};
  if (grid.columns == 0 || grid.rows == 0) {
    fail(ErrorCode::kInvalidArgument, "'", text,
         "' is not a grid of tiles; give off, auto, or columns and rows such as 3x2");
  }
  if (grid.columns * grid.rows > kMostTiles)
    fail(ErrorCode::kInvalidArgument, "a grid of ", text, " is past the limit of ", kMostTiles,
         " tiles");
  return grid;
}

std::vector<Region> lay_tiles(const FrameFormat& frame, const Tiling& tiling, double overlap,
                              int model_width, int model_height) {
  if (!tiling.on) return {};
  const Run across(frame.width, tiling.columns, model_width, overlap);
  const Run down(frame.height, tiling.rows, model_height, overlap);
  if (int64_t{across.count} * down.count > kMostTiles) {
    fail(ErrorCode::kInvalidArgument, "tiles=auto would cut a frame of ", frame.width, "x",
         frame.height, " into ", across.count, "x", down.count, " tiles, past the limit of ",
         kMostTiles, "; give a grid such as 16x12, less tile-overlap or a smaller frame");
  }
  std::vector<Region> tiles;
  for (int row = 0; row < down.count; ++row) {
    for (int column = 0; column < across.count; ++column) {
      const Region tile =
          placed_as_tile(frame, {across.start(column), down.start(row), across.size, down.size});
      if (std::ranges::find(tiles, tile) == tiles.end()) tiles.push_back(tile);
    }
  }
  if (tiles.size() == 1) return {};
  std::ranges::stable_sort(tiles, {}, [&](const Region& tile) {
    return std::hypot(2 * tile.x + tile.width - frame.width,
                      2 * tile.y + tile.height - frame.height);
  });
  return tiles;
}

Box area_of(const Region& region, const FrameFormat& frame) {
  const auto width = static_cast<float>(frame.width), height = static_cast<float>(frame.height);
  return {region.x / width, region.y / height, (region.x + region.width) / width,
          (region.y + region.height) / height};
}

}  // namespace tpu::vision
