#include "plugins/vision/track/camera_motion.h"

#include <algorithm>
#include <utility>

#include "plugins/vision/track/patch.h"

namespace tpu::vision {
namespace {

constexpr int kPatchPitch = 11;
constexpr size_t kMostPatches = 64;
constexpr float kObjectWeight = 0.25F;
constexpr float kTolerance = 0.6F;  // in thumbnail pixels, for a patch to agree with a motion
constexpr float kStill = 0.04F;     // in the same; less than this is noise
constexpr float kSudden = 1.5F;     // in the same, from one frame's motion to the next's
constexpr int kLeastAgreeing = 5;
constexpr int kPlenty = 10;
constexpr float kLeastShare = 0.3F;
constexpr float kLeastLead = 0.35F;    // of the first patches' weight, for their motion to be tried
constexpr float kSure = 0.5F;          // a confidence that more patches would not change
constexpr float kLeastSpread = 0.17F;  // of the frame's diagonal; one object's patches are closer
constexpr float kMostTurn = 0.3F;      // 17 degrees or 30 % between two frames

FrameFormat checked(const FrameFormat& format) {
  check_size(format);
  return format;
}

/// Where patch `index` of a row or column starts, or -1 past the last.
int patch_start(int index, int size) {
  const int room = size - 2 * Patch::kMargin - Patch::kSize;
  const int gaps = (room + kPatchPitch / 2) / kPatchPitch;
  return index > gaps ? -1 : (Patch::kMargin + index * room / gaps) & ~1;
}

bool any_covers(std::span<const Object> objects, float x, float y) {
  return std::any_of(objects.begin(), objects.end(), [&](const Object& object) {
    const Box& box = object.box;
    return x > box.left && x < box.right && y > box.top && y < box.bottom;
  });
}

}  // namespace

MotionEstimator::MotionEstimator(const FrameFormat& format)
    : format_(checked(format)),
      previous_(format),
      current_(format),
      pixel_(1.0F / current_.full.width,
             static_cast<float>(format.height) / format.width / current_.full.height) {
  flows_.reserve(kMostPatches);
  for (int row = 0, top; (top = patch_start(row, current_.full.height)) >= 0; ++row) {
    for (int column = 0, left; (left = patch_start(column, current_.full.width)) >= 0; ++column)
      quarters_[(row + column) % quarters_.size()].push_back({left, top});
  }
}

Vector MotionEstimator::to_widths(Vector pixels) const {
  return {pixels.real() * pixel_.real(), pixels.imag() * pixel_.imag()};
}

Vector MotionEstimator::to_pixels(Vector widths) const {
  return {widths.real() / pixel_.real(), widths.imag() / pixel_.imag()};
}

void MotionEstimator::forget() {
  has_previous_ = false;
  last_ = {};
}

template <class Find>
void MotionEstimator::collect_flows(std::span<const Corner> corners,
                                    std::span<const Object> objects, const Find& find) {
  const int width = previous_.full.width, height = previous_.full.height;
  for (const auto& [left, top] : corners) {
    const Patch patch(previous_, left, top);
    if (!patch.is_distinct()) continue;
    const Vector centre = patch.centre(), from = to_widths(centre);
    const float weight =
        any_covers(objects, centre.real() / width, centre.imag() / height) ? kObjectWeight : 1;
    total_weight_ += weight;
    if (const std::optional<Vector> shift = find(patch, from))
      flows_.push_back({from, from + to_widths(*shift), weight});
  }
}

// Over ground with detail, a quarter of the patches give the motion, and another quarter need only
// confirm it. Otherwise all are searched for.
CameraMotion MotionEstimator::follow_patches(std::span<const Object> objects) {
  const Vector whole = coarse_shift(previous_, current_);
  const Vector middle = to_widths(Vector(previous_.full.width, previous_.full.height) / 2.0F);
  const auto search = [&](const Patch& patch, Vector from) {
    const Vector guesses[] = {to_pixels(last_(from) - from),
                              whole + to_pixels((last_.turn - 1.0F) * (from - middle)), 0};
    return patch.find(current_, guesses);
  };
  flows_.clear();
  total_weight_ = 0;
  collect_flows(quarters_[0], objects, search);

  const size_t searched = flows_.size();
  const float searched_weight = total_weight_;
  const Similarity rough = most_supported();
  if (support(rough) > kLeastLead * total_weight_) {
    collect_flows(quarters_[2], objects, [&](const Patch& patch, Vector from) {
      return patch.settle(current_, to_pixels(rough(from) - from));
    });
    const CameraMotion motion = refine(rough);
    if (motion.confidence > kSure && flows_.size() >= kPlenty) return motion;
    flows_.resize(searched);
    total_weight_ = searched_weight;
  }
  for (const std::vector<Corner>& quarter : std::span(quarters_).subspan(1))
    collect_flows(quarter, objects, search);
  return refine(most_supported());
}

float MotionEstimator::support(const Similarity& motion) const {
  const float scale = 1 / std::norm(kTolerance * pixel_.real());
  float sum = 0;
  for (const Flow& flow : flows_) {
    const float closeness = 1 - std::norm(motion(flow.from) - flow.to) * scale;
    if (closeness > 0) sum += flow.weight * closeness;
  }
  return sum;
}

// Any two patches give a motion. The pairs are fixed, so that a video always gives the same answer.
Similarity MotionEstimator::most_supported() const {
  Similarity best;
  float most = support(best);
  const size_t count = flows_.size();
  if (count < kLeastAgreeing) return best;
  for (size_t i = 0; i < count; ++i) {
    const Flow& a = flows_[i];
    const Flow& b = flows_[(i + count / (2 + i % 3)) % count];
    const Vector apart = b.from - a.from;
    const Vector turn = (b.to - a.to) * std::conj(apart) / std::norm(apart);
    const Similarity motion{turn, a.to - turn * a.from};
    if (const float votes = support(motion); votes > most) {
      most = votes;
      best = motion;
    }
  }
  return best;
}

/// Least squares over the patches that agree with a rough motion, if they are enough to trust.
CameraMotion MotionEstimator::refine(const Similarity& rough) const {
  int count = 0;
  float weight = 0, squares = 0;
  Vector from, to, products;
  for (const Flow& flow : flows_) {
    if (std::norm(rough(flow.from) - flow.to) > std::norm(kTolerance * pixel_.real())) continue;
    ++count;
    weight += flow.weight;
    from += flow.weight * flow.from;
    to += flow.weight * flow.to;
    squares += flow.weight * std::norm(flow.from);
    products += flow.weight * flow.to * std::conj(flow.from);
  }
  if (count < kLeastAgreeing || weight < kLeastShare * total_weight_) return {};
  from /= weight;
  to /= weight;
  const float spread = squares / weight - std::norm(from);
  const Vector diagonal = to_widths(Vector(current_.full.width, current_.full.height));
  if (spread < std::norm(kLeastSpread * diagonal)) return {};
  const Vector turn = (products / weight - to * std::conj(from)) / spread;
  if (std::norm(turn - 1.0F) > kMostTurn * kMostTurn) return {};

  // A few patches can agree by chance, as on two cars that pass. They may not start a new motion.
  const float change = std::norm(to - last_(from)) + std::norm(turn - last_.turn) * spread;
  if (count < kPlenty && change > std::norm(kSudden * pixel_.real())) return {};

  CameraMotion motion{{turn, to - turn * from},
                      weight / total_weight_ * std::min(1.0F, static_cast<float>(count) / kPlenty)};
  if (std::norm(to - from) + std::norm(turn - 1.0F) * spread < std::norm(kStill * pixel_.real())) {
    motion.scene = {};
  }
  return motion;
}

CameraMotion MotionEstimator::measure(const Frame& frame, std::span<const Object> objects) {
  check_frame(frame, format_);
  std::swap(previous_, current_);
  current_.sample(frame);
  if (!std::exchange(has_previous_, true)) return {};

  CameraMotion motion = follow_patches(objects);
  if (motion.known()) motion = refine(motion.scene);
  last_ = motion.known() ? motion.scene : last_.scaled(0.5F);
  return motion;
}

}  // namespace tpu::vision
