#include "tests/plugins/vision/track/flight_score.h"

#include <deque>
#include <map>

#include "plugins/vision/track/assignment.h"

namespace tpu::test {
namespace {

using vision::Assignment;
using vision::Object;
using vision::Result;

constexpr int64_t kFrameNs = 33'333'333;

cv::Vec4f sides(const vision::Box& box) { return {box.left, box.top, box.right, box.bottom}; }

Result detect(const std::vector<Object>& truth, float error, cv::RNG& random) {
  Result result{.task = vision::Task::kDetect};
  for (Object object : truth) {
    const auto blur = [&](float& side, float size) {
      side = std::clamp(side + static_cast<float>(random.gaussian(error * size)), 0.0F, 1.0F);
    };
    const float width = object.box.width(), height = object.box.height();
    blur(object.box.left, width);
    blur(object.box.right, width);
    blur(object.box.top, height);
    blur(object.box.bottom, height);
    object.track.reset();
    const int luck = random.uniform(0, 20);
    object.score = luck == 1 ? 0.3F : random.uniform(0.55F, 0.95F);
    if (luck != 0) (luck == 1 ? result.candidates : result.objects).push_back(object);
  }
  return result;
}

class Judge {
 public:
  void add(const std::vector<Object>& truth, const std::vector<Object>& drawn) {
    const int rows = static_cast<int>(truth.size()), columns = static_cast<int>(drawn.size());
    truths_ += rows;
    boxes_ += columns;
    assignment_.start(rows, columns);
    for (int t = 0; t < rows; ++t) {
      for (int d = 0; d < columns; ++d) {
        const float iou = intersection_over_union(truth[t].box, drawn[d].box);
        if (iou > 0 && truth[t].class_id == drawn[d].class_id) assignment_.offer(t, d, iou);
      }
    }
    const std::span<const int> drawn_for = assignment_.solve();
    std::map<int, Sighting> sightings;
    for (int t = 0; t < rows; ++t) {
      Sighting& sighting = sightings[*truth[t].track] = last_[*truth[t].track];
      if (drawn_for[t] != Assignment::kNone) compare(truth[t], drawn[drawn_for[t]], sighting);
    }
    last_ = sightings;
  }

  DrawnScore score() const {
    return {iou_ / std::max(boxes_, 1), 1.0 * covered_ / std::max(truths_, 1),
            std::sqrt(changes_ / std::max(4 * steps_, 1)), switches_};
  }

 private:
  struct Sighting {
    std::optional<cv::Vec4f> error;
    std::optional<int> track;
  };

  void compare(const Object& truth, const Object& drawn, Sighting& last) {
    const float iou = intersection_over_union(truth.box, drawn.box);
    iou_ += iou;
    if (iou < 0.5F) return;
    ++covered_;
    const cv::Vec4f error = sides(drawn.box) - sides(truth.box);
    if (last.error) {
      changes_ += cv::norm(error - *last.error, cv::NORM_L2SQR);
      ++steps_;
      switches_ += last.track != drawn.track;
    }
    last = {error, drawn.track};
  }

  Assignment assignment_;
  std::map<int, Sighting> last_;
  double iou_ = 0, changes_ = 0;
  int truths_ = 0, boxes_ = 0, covered_ = 0, steps_ = 0, switches_ = 0;
};

}  // namespace

FlightScore fly(const World& world, const Trial& trial) {
  VirtualCamera camera(world, trial.flight);
  cv::RNG random(trial.flight.seed);
  vision::Tracker tracker, blind_tracker({.camera_motion = false});
  Judge raw, blind, tracked;
  std::deque<Result> pending;
  std::optional<Result> latest;
  for (int index = 0; index < trial.seconds * 30; ++index) {
    const int64_t pts = index * kFrameNs;
    const vision::Frame frame = camera.shoot(pts * 1e-9);
    const std::vector<Object> truth = camera.truth(pts * 1e-9);
    if (index % trial.interval == 0) {
      pending.push_back(detect(truth, trial.error, random));
      pending.back().sequence = index / trial.interval + 1;
      pending.back().pts_ns = pts;
    }
    if (!pending.empty() && *pending.front().pts_ns + trial.delay * kFrameNs <= pts) {
      latest = pending.front();
      pending.pop_front();
    }
    const Result* carried = latest ? &*latest : nullptr;
    const Result& without_camera = blind_tracker.track(frame, pts, carried);
    const Result& with_camera = tracker.track(frame, pts, carried);
    if (!latest) continue;
    raw.add(truth, latest->objects);
    blind.add(truth, without_camera.objects);
    tracked.add(truth, with_camera.objects);
  }
  return {raw.score(), blind.score(), tracked.score()};
}

}  // namespace tpu::test
