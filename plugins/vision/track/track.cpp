#include "plugins/vision/track/track.h"

#include <algorithm>

namespace tpu::vision {
namespace {

constexpr float kEdgeMargin = 0.01F;  // of the view: a side this near its edge may be cut
constexpr float kLeastVisible = 0.1F;
constexpr float kUnseenReach = 0.75F;  // of the box: how far an unseen side is taken to go on
constexpr float kScoreMemory = 0.7F;
constexpr float kMostLead = 3;

// A side's opposite is two places on.
constexpr float Box::*kSides[] = {&Box::left, &Box::top, &Box::right, &Box::bottom};

float outwards(size_t side) { return side < 2 ? -1 : 1; }

bool is_cut(const Box& box, size_t side, const View& view) {
  const float fraction = view.fractions_of(box).*kSides[side];
  return view.cuts_boxes && (side < 2 ? fraction < kEdgeMargin : fraction > 1 - kEdgeMargin);
}

void turn_keypoint(Keypoint& point, const Similarity& motion) {
  const Vector moved = motion({point.x, point.y});
  point.x = moved.real();
  point.y = moved.imag();
}

}  // namespace

Box View::box_of(const Box& fractions) const {
  return {fractions.left * width, fractions.top * height, fractions.right * width,
          fractions.bottom * height};
}

Box View::fractions_of(const Box& box) const {
  return {box.left / width, box.top / height, box.right / width, box.bottom / height};
}

Box View::clip(const Box& box) const {
  if (!cuts_boxes) return box;
  return {std::clamp(box.left, 0.0F, width), std::clamp(box.top, 0.0F, height),
          std::clamp(box.right, 0.0F, width), std::clamp(box.bottom, 0.0F, height)};
}

void Track::start(const Object& detection, float weight, const View& view, double time) {
  const Box box = view.clip(view.box_of(detection.box));
  filter_ = BoxFilter(box);
  for (size_t side = 0; side < unseen_.size(); ++side) unseen_[side] = is_cut(box, side, view);
  id = double_of = 0;
  score = detection.score;
  evidence = weight;
  born = seen = time;
  matched = true;
  label_ = detection.label;
  class_id_ = detection.class_id;
  lead_ = detection.score;
  keep_keypoints(detection, view);
}

void Track::predict(float elapsed, const Sweep& camera) {
  filter_.predict(elapsed, camera);
  for (Keypoint& point : keypoints_) turn_keypoint(point, {camera.scene.turn});
  matched = false;
}

void Track::miss() { filter_.hold_size(); }

// The frame's edge is not the object's. Taken for it, a turning camera would seem to squeeze or
// stretch everything that passes in or out, and to set it moving.
Box Track::complete(Box measured, const View& view) {
  const Box as_seen = measured, predicted = filter_.box();
  Box placed = predicted;
  for (size_t side = 0; side < unseen_.size(); ++side) {
    const bool cut = is_cut(as_seen, side, view);
    if (!cut && !unseen_[side]) continue;
    const auto here = kSides[side], opposite = kSides[side ^ 2];
    const bool anchored = !is_cut(as_seen, side ^ 2, view) && !unseen_[side ^ 2];
    const float moved = anchored ? as_seen.*opposite - predicted.*opposite : 0;
    if (cut && (predicted.*here + moved - as_seen.*here) * outwards(side) > 0) {
      measured.*here = predicted.*here + moved;
    } else {
      placed.*here = as_seen.*here - moved;
      unseen_[side] = cut;
    }
  }
  if (placed.width() > 0 && placed.height() > 0) filter_.place(placed);
  return measured;
}

void Track::correct(const Object& detection, float weight, const View& view, double time) {
  filter_.correct(complete(view.clip(view.box_of(detection.box)), view), weight);
  evidence += weight;
  score = kScoreMemory * score + (1 - kScoreMemory) * detection.score;
  seen = time;
  matched = true;
  if (!detection.keypoints.empty()) keep_keypoints(detection, view);
}

// A running majority vote: another class takes over only once it has outscored the lead.
void Track::vote(const Object& detection) {
  const float weight = std::max(detection.score, 0.1F);
  lead_ = std::min(lead_ + (detection.class_id == class_id_ ? weight : -weight), kMostLead);
  if (lead_ >= 0) return;
  label_ = detection.label;
  class_id_ = detection.class_id;
  lead_ = weight + kMostLead / 3;
}

void Track::keep_keypoints(const Object& detection, const View& view) {
  const Vector centre = centre_of(filter_.box());
  keypoints_ = detection.keypoints;
  for (Keypoint& point : keypoints_) {
    point.x = point.x * view.width - centre.real();
    point.y = point.y * view.height - centre.imag();
  }
}

Box Track::visible_part(Box box, const View& view) const {
  const float reach[] = {kUnseenReach * box.width(), kUnseenReach * box.height()};
  for (size_t side = 0; side < unseen_.size(); ++side) {
    if (unseen_[side]) box.*kSides[side] += outwards(side) * reach[side % 2];
  }
  return view.clip(box);
}

bool Track::project(float elapsed, const Sweep& camera, const View& view, Object& object) const {
  BoxFilter later = filter_;
  later.predict(elapsed, camera);
  const Box whole = later.box(), visible = visible_part(whole, view);
  const float share = visible.width() * visible.height() / (whole.width() * whole.height());
  if (!(share > kLeastVisible)) return false;
  object.label = label_;
  object.class_id = class_id_;
  object.score = score;
  object.box = view.fractions_of(visible);
  object.track = id;
  object.keypoints = keypoints_;
  for (Keypoint& point : object.keypoints) {
    turn_keypoint(point, {camera.scene.turn, centre_of(whole)});
    point.x /= view.width;
    point.y /= view.height;
  }
  return true;
}

}  // namespace tpu::vision
