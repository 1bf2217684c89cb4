#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "plugins/vision/frame/region.h"
#include "plugins/vision/regions/cells.h"
#include "plugins/vision/track/tracker.h"

namespace tpu::vision {

/// Chooses where to look when a frame cannot have all of its tiles.
///
/// Every second turn belongs to the sweep, which takes the tile that has waited longest, so no
/// number of objects can starve a part of the frame. Of the other turns the whole frame has every
/// third. The rest go to the highest bidder, and to the sweep if nothing bids. Objects bid more
/// with each frame that they wait, and a tile bids by how much of its ground is new to the view.
class Schedule {
 public:
  /// `tiles` are from lay_tiles().
  Schedule(const FrameFormat& format, const std::vector<Region>& tiles);

  /// Notes what a result was unsure of, for a closer look.
  void take_hints(const Result& result);
  /// Moves on to a frame. `scene` is the camera's motion since the last. What lies wholly in the
  /// `skipped` cells gets no tile, unless it is a target.
  void begin_frame(const Similarity& scene, std::span<const Target> targets,
                   const Cells& skipped = {});
  int tiles_in_use() const { return static_cast<int>(in_use_); }
  /// The whole frame, out of turn.
  Region whole_frame();
  /// Nothing once the frame has had all of its regions.
  std::optional<Region> next();

 private:
  struct Tile {
    Region region;
    Box area;
    uint64_t turn = 0;     // its last
    float new_ground = 0;  // since then, as a share of it
  };
  /// Ground that a tile has covered, where it now lies in the frame.
  struct Visit {
    Box area;
    int frames_ago = 0;
  };
  struct Bid {
    Box box;
    float worth = 0;
  };

  std::span<Tile> in_use() { return {tiles_.data(), in_use_}; }
  Box carried(const Box& box, const Similarity& scene) const;
  bool suits_tile(const Box& box, float share) const;
  void bid(const Box& box, float weight);
  std::optional<Region> sweep();
  std::optional<Region> highest_bidder();
  Region centred_on(Box box) const;
  Region visit(Tile& tile);
  Region visit(const Region& region);

  FrameFormat format_;
  std::vector<Tile> tiles_;  // those in use first
  size_t in_use_;
  Cells skipped_;
  std::vector<Visit> visits_;  // the latest first
  std::vector<Bid> hints_, bids_;
  uint64_t turn_ = 0, frame_began_ = 0, whole_frame_turn_ = 0;
  int frames_since_whole_ = 0;
  bool whole_frame_has_objects_ = false, sweep_is_next_ = false;
};

}  // namespace tpu::vision
