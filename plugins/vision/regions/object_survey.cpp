// inference-region=roi-list: a classifier's look at each object that an earlier element found.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "plugins/vision/regions/grid.h"
#include "plugins/vision/regions/survey.h"

namespace tpu::vision {
namespace {

/// The position of the same object in another frame's list, or the list's size.
size_t find_again(const Object& object, const std::vector<Object>& list) {
  size_t best = list.size();
  float most = 0.3F;  // intersection over union
  for (size_t i = 0; i < list.size(); ++i) {
    if (list[i].track != object.track) continue;
    if (object.track) return i;
    const float shared = intersection_over_union(list[i].box, object.box);
    if (list[i].class_id != object.class_id || shared <= most) continue;
    best = i;
    most = shared;
  }
  return best;
}

Region region_around(const Box& box, const FrameFormat& format) {
  const auto pixels = [](float part, int side) {
    return static_cast<int>(std::lround(part * side));
  };
  const int x = pixels(box.left, format.width), y = pixels(box.top, format.height);
  return placed_in(
      format, {x, y, pixels(box.right, format.width) - x, pixels(box.bottom, format.height) - y});
}

/// Live, there may be time for only some of a frame's objects. So each keeps its classes from
/// frame to frame, and the one that has waited longest goes first.
class ObjectSurvey final : public Survey {
 public:
  ObjectSurvey(const Analyzer& analyzer, bool flipped) : analyzer_(analyzer), flipped_(flipped) {}

  void plan(const FrameFormat&, bool live) override {
    live_ = live;
    known_ = {};
  }

  bool follows_every_frame() const override { return true; }

  void begin(const Frame&, std::optional<int64_t>, const Aids& aids) override {
    const Result before = std::exchange(known_, aids.earlier ? *aids.earlier : Result{});
    const std::vector<uint64_t> turns_before =
        std::exchange(turns_, std::vector<uint64_t>(known_.objects.size()));
    frame_began_ = turn_;
    for (size_t i = 0; i < known_.objects.size(); ++i) {
      const size_t same = find_again(known_.objects[i], before.objects);
      if (same == before.objects.size()) continue;
      known_.objects[i].classes = before.objects[same].classes;
      if (live_) turns_[i] = turns_before[same];
    }
  }

  std::optional<Look> next(const Frame& picture, const Aids& aids,
                           std::span<uint8_t> tensor) override {
    const Frame& frame = aids.scan ? *aids.scan : picture;
    const auto oldest = std::ranges::min_element(turns_);
    if (oldest == turns_.end() || *oldest > frame_began_) return std::nullopt;
    *oldest = ++turn_;
    const Object& object = known_.objects[oldest - turns_.begin()];
    const Region region = region_around(object.box, frame.format);
    Scaler scaler = analyzer_.make_scaler(resized(frame.format, region), flipped_);
    scaler.scale(crop(frame, region), tensor);
    return Look{area_of(region, frame.format), scaler.placement(), live_, object};
  }

  Result combine(std::span<Look> looks, const DecodeSettings&) const override {
    Result result{.task = Task::kDetect};
    for (Look& look : looks) {
      result.regions.push_back(look.area);
      result.objects.push_back(look.subject.value_or(Object{}));
      result.objects.back().classes = std::move(look.found.classes);
    }
    return result;
  }

  void learn(const Result& result) override {
    if (!live_) {
      known_.objects = result.objects;
      return;
    }
    for (const Object& object : result.objects) {
      const size_t same = find_again(object, known_.objects);
      if (same < known_.objects.size()) known_.objects[same].classes = object.classes;
    }
  }

  std::optional<Result> in_view() override { return known_; }

 private:
  const Analyzer& analyzer_;
  bool flipped_, live_ = false;
  Result known_;                 // the earlier element's, with the classes so far
  std::vector<uint64_t> turns_;  // the last of each of its objects
  uint64_t turn_ = 0, frame_began_ = 0;
};

}  // namespace

std::unique_ptr<Survey> make_object_survey(const Analyzer& analyzer, bool flipped) {
  return std::make_unique<ObjectSurvey>(analyzer, flipped);
}

}  // namespace tpu::vision
