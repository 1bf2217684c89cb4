#include "plugins/vision/track/track.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tpu::vision {
namespace {

constexpr float kEdgeMargin = 0.01F;  // of the view: a side this near its edge may be cut
constexpr float kLeastVisible = 0.1F;
constexpr float kUnseenReach = 0.75F;  // of the box: how far an unseen side is taken to go on
constexpr float kScoreMemory = 0.7F;
constexpr float kMostLead = 3;
constexpr float kErrorMemory = 0.85F;
constexpr float kSceneFavour = 0.04F;    // in box sizes: in a steady turn both predict alike
constexpr double kLongestUnwatched = 3;  // seconds for which an object is trusted to be there

float outwards(size_t side) { return side < 2 ? -1 : 1; }

bool is_cut(const Box& box, size_t side, const View& view) {
  const float fraction = view.fractions_of(box).*kBoxSides[side];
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
  rival_.reset();
  if (detection.found_in.tile) rival_ = {filter_};
  moves_with_scene_ = true;
  for (size_t side = 0; side < unseen_.size(); ++side) unseen_[side] = is_cut(box, side, view);
  id = double_of = 0;
  score = detection.score;
  evidence = weight;
  born = seen = vouched = time;
  matched = true;
  found_in = detection.found_in;
  classes_ = detection.classes;
  label_ = detection.label;
  class_id_ = detection.class_id;
  lead_ = detection.score;
  keep_keypoints(detection, view);
}

void Track::predict(float elapsed, const CameraMove& camera) {
  filter_.predict(elapsed, felt(camera));
  if (rival_) rival_->filter.predict(elapsed, felt(camera, false));
  for (Keypoint& point : keypoints_) turn_keypoint(point, {camera.scene.turn});
  matched = false;
}

void Track::note_regions(const Result& result, const View& view) {
  const Box box = view.fractions_of(expected_box(view));
  if (!overlap(box, kWholeFrame)) found_in = {false, false};
  for (const Box& region : result.regions) {
    const bool too_large = box.width() > region.width() || box.height() > region.height();
    if (region == kWholeFrame)
      found_in.whole_frame = false;
    else if (too_large ? overlap(box, region) : fits_in(box, region))
      found_in.tile = false;
  }
}

void Track::go_unmatched(const Result& result, const View& view, double time) {
  filter_.hold_size();
  if (rival_) rival_->filter.hold_size();
  if (result.partial && time - seen < kLongestUnwatched)
    note_regions(result, view);
  else
    found_in = {false, false};
  if (!missed()) vouched = time;
}

// The frame's edge is not the object's. Taken for it, a turning camera would seem to squeeze or
// stretch everything that passes in or out, and to set it moving.
Box Track::complete(Box measured, const View& view) {
  const Box as_seen = measured, predicted = filter_.box();
  Box placed = predicted;
  for (size_t side = 0; side < unseen_.size(); ++side) {
    const bool cut = is_cut(as_seen, side, view);
    if (!cut && !unseen_[side]) continue;
    const auto here = kBoxSides[side], opposite = kBoxSides[side ^ 2];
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

float Track::surprise(const Box& measured) const {
  const float own = filter_.surprise(measured);
  return rival_ ? std::min(own, rival_->filter.surprise(measured)) : own;
}

void Track::correct_rival(const Box& measured, float weight) {
  if (!rival_) return;
  const auto note_error = [&](float& mean, const BoxFilter& filter) {
    const float off = std::norm(centre_of(filter.box()) - centre_of(measured));
    const float error = std::min(std::sqrt(off / (measured.width() * measured.height())), 1.0F);
    mean = kErrorMemory * mean + (1 - kErrorMemory) * error;
  };
  note_error(rival_->scene_error, moves_with_scene_ ? filter_ : rival_->filter);
  note_error(rival_->picture_error, moves_with_scene_ ? rival_->filter : filter_);
  const bool with_scene = rival_->scene_error < rival_->picture_error + kSceneFavour;
  if (std::exchange(moves_with_scene_, with_scene) != with_scene)
    std::swap(filter_, rival_->filter);
  rival_->filter.correct(measured, weight);
}

void Track::correct(const Object& detection, float weight, const View& view, double time) {
  const Box measured = complete(view.clip(view.box_of(detection.box)), view);
  if (detection.found_in.tile && !rival_) rival_ = {filter_};
  correct_rival(measured, weight);
  filter_.correct(measured, weight);
  evidence += weight;
  score = kScoreMemory * score + (1 - kScoreMemory) * detection.score;
  seen = vouched = time;
  matched = true;
  found_in |= detection.found_in;
  if (!detection.classes.empty()) classes_ = detection.classes;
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
    if (unseen_[side]) box.*kBoxSides[side] += outwards(side) * reach[side % 2];
  }
  return view.clip(box);
}

bool Track::project(float elapsed, const CameraMove& camera, const View& view,
                    Object& object) const {
  const Box whole = filter_.box_after(elapsed, felt(camera).scene);
  const Box visible = visible_part(whole, view);
  const float share = visible.width() * visible.height() / (whole.width() * whole.height());
  if (!(share > kLeastVisible)) return false;
  object.label = label_;
  object.class_id = class_id_;
  object.score = score;
  object.box = view.fractions_of(visible);
  object.track = id;
  object.classes = classes_;
  object.keypoints = keypoints_;
  for (Keypoint& point : object.keypoints) {
    turn_keypoint(point, {camera.scene.turn, centre_of(whole)});
    point.x /= view.width;
    point.y /= view.height;
  }
  return true;
}

}  // namespace tpu::vision
