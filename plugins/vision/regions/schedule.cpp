#include "plugins/vision/regions/schedule.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "plugins/vision/regions/grid.h"

namespace tpu::vision {
namespace {

constexpr int kWholeFrameEvery = 6;  // turns, or frames if the tiles leave turns unused
constexpr size_t kMostDetours = 4;   // to new ground, in one round of the sweep
constexpr size_t kVisitsKept = 32, kHintsKept = 8;
constexpr int kLongestBid = 12;  // frames of waiting, after which a bid rises no more

// Bids for each frame of waiting. A known object bids 1, and so comes before any hint, and before a
// tile, which bids the share of its ground that is new.
constexpr float kInDoubt = 3;  // for an object that is not yet confirmed, or was missed
constexpr float kHintPerScore = 1.0F / kLongestBid;
constexpr float kLeastHintScore = 0.15F;
constexpr float kSliver = 0.1F;  // of a tile: less new ground than this can wait for its turn

// Shares of a tile's sides.
constexpr float kLargestTarget = 0.9F;
constexpr float kLargestGroup = 0.6F;

}  // namespace

Schedule::Schedule(const FrameFormat& format, const std::vector<Region>& tiles)
    : format_(format), in_use_(tiles.size()) {
  for (const Region& tile : tiles) tiles_.push_back({tile, area_of(tile, format)});
}

Box Schedule::carried(const Box& box, const Similarity& scene) const {
  const float height = static_cast<float>(format_.height) / format_.width;
  const Vector centre((box.left + box.right) / 2, (box.top + box.bottom) / 2 * height);
  const Vector step = scene(centre) - centre;
  const float x = step.real(), y = step.imag() / height;
  return {box.left + x, box.top + y, box.right + x, box.bottom + y};
}

bool Schedule::suits_tile(const Box& box, float share) const {
  const Box& tile = tiles_.front().area;
  return (box.width() <= share * tile.width() || tile.width() == 1) &&
         (box.height() <= share * tile.height() || tile.height() == 1);
}

void Schedule::take_hints(const Result& result) {
  // The whole frame's hints replace all before them.
  if (std::ranges::find(result.regions, kWholeFrame) != result.regions.end()) hints_.clear();
  const auto take = [&](const Object& object) {
    if (object.score >= kLeastHintScore && suits_tile(object.box, kLargestGroup))
      hints_.push_back({object.box, kHintPerScore * object.score});
  };
  for (const Object& object : result.glimpses) take(object);
  for (const Object& object : result.candidates)
    if (!object.found_in.tile) take(object);
  std::ranges::stable_sort(hints_, std::greater(), &Bid::worth);
  hints_.resize(std::min(hints_.size(), kHintsKept));
}

void Schedule::bid(const Box& box, float weight) {
  const auto last =
      std::ranges::find_if(visits_, [&](const Visit& one) { return fits_in(box, one.area); });
  const int waited = last == visits_.end() ? kLongestBid : last->frames_ago;
  bids_.push_back({box, weight * std::min(waited, kLongestBid)});
}

void Schedule::begin_frame(const Similarity& scene, std::span<const Target> targets,
                           const Cells& skipped) {
  if (std::exchange(skipped_, skipped) != skipped) {
    const auto is_wanted = [&](const Tile& tile) { return !skipped.cover(tile.area); };
    in_use_ = tiles_.size() - std::ranges::stable_partition(tiles_, is_wanted).size();
  }
  frame_began_ = turn_;
  frames_since_whole_ = std::min(frames_since_whole_ + 1, kLongestBid);
  for (Visit& one : visits_)
    one = {carried(one.area, scene), std::min(one.frames_ago + 1, kLongestBid)};
  const Similarity back = scene.inverse();
  for (Tile& tile : tiles_) {
    const float known = share_inside(carried(tile.area, back), kWholeFrame);
    tile.new_ground = std::min(1.0F, tile.new_ground + 1 - known);
  }

  bids_.clear();
  whole_frame_has_objects_ = false;
  for (const Target& target : targets) {
    const FoundIn found = target.found_in;
    const bool small = suits_tile(target.box, kLargestTarget);
    whole_frame_has_objects_ |= !small || (found.whole_frame && !found.tile);
    const bool in_doubt = !target.confirmed || !found.any();
    if (small) bid(target.box, in_doubt ? kInDoubt : 1);
  }
  for (Bid& hint : hints_) {
    hint.box = carried(hint.box, scene);
    if (share_inside(hint.box, kWholeFrame) > 0.5F && !skipped.cover(hint.box))
      bid(hint.box, hint.worth);
  }
}

Region Schedule::whole_frame() {
  whole_frame_turn_ = ++turn_;
  frames_since_whole_ = 0;
  return {0, 0, format_.width, format_.height};
}

Region Schedule::visit(const Region& region) {
  ++turn_;
  const Box area = area_of(region, format_);
  if (visits_.size() == kVisitsKept) visits_.pop_back();
  visits_.insert(visits_.begin(), {area});
  std::erase_if(bids_, [&](const Bid& one) { return fits_in(one.box, area); });
  return region;
}

Region Schedule::visit(Tile& tile) {
  tile.turn = turn_ + 1;
  tile.new_ground = 0;
  return visit(tile.region);
}

std::optional<Region> Schedule::sweep() {
  if (in_use_ == 0) return std::nullopt;
  Tile& oldest = *std::ranges::min_element(in_use(), {}, &Tile::turn);
  if (oldest.turn > frame_began_) return std::nullopt;
  const uint64_t longest_wait = 2 * (in_use_ + std::min(in_use_ / 4, kMostDetours));
  const bool can_wait = oldest.turn > 0 && turn_ + 3 <= oldest.turn + longest_wait;
  Tile& newest = *std::ranges::max_element(in_use(), {}, &Tile::new_ground);
  return visit(can_wait && newest.new_ground > kSliver ? newest : oldest);
}

/// It also takes in as many other bidders as fit with room to spare.
Region Schedule::centred_on(Box box) const {
  for (const Bid& other : bids_) {
    const Box both = enclosing(box, other.box);
    if (suits_tile(both, kLargestGroup)) box = both;
  }
  Region region = tiles_.front().region;
  region.x = static_cast<int>(((box.left + box.right) * format_.width - region.width) / 2);
  region.y = static_cast<int>(((box.top + box.bottom) * format_.height - region.height) / 2);
  return placed_as_tile(format_, region);
}

std::optional<Region> Schedule::highest_bidder() {
  const bool whole_is_due = whole_frame_turn_ == 0 || frames_since_whole_ >= kWholeFrameEvery ||
                            turn_ + 1 >= whole_frame_turn_ + kWholeFrameEvery;
  if (whole_is_due && frames_since_whole_ > 0) return whole_frame();

  const auto newest = std::ranges::max_element(in_use(), {}, &Tile::new_ground);
  const auto best = std::ranges::max_element(bids_, {}, &Bid::worth);
  const float for_ground = in_use_ > 0 && newest->new_ground > kSliver ? newest->new_ground : 0;
  const float for_object = best == bids_.end() ? 0 : best->worth;
  const float for_whole = whole_frame_has_objects_ ? static_cast<float>(frames_since_whole_) : 0;
  if (for_whole > std::max(for_ground, for_object)) return whole_frame();
  if (for_ground > for_object) return visit(*newest);
  if (best == bids_.end()) return std::nullopt;
  const Region region = centred_on(best->box);
  bids_.erase(best);
  return visit(region);
}

std::optional<Region> Schedule::next() {
  const bool sweeps_turn = std::exchange(sweep_is_next_, !sweep_is_next_);
  if (const auto region = sweeps_turn ? sweep() : highest_bidder()) return region;
  if (const auto region = sweeps_turn ? highest_bidder() : sweep()) return region;
  if (frames_since_whole_ > 0 && in_use_ > 0) return whole_frame();
  return std::nullopt;
}

}  // namespace tpu::vision
