// The whole frame and its tiles: all of them in turn, or those that a Schedule chooses.
#include <climits>
#include <utility>
#include <vector>

#include "plugins/vision/regions/grid.h"
#include "plugins/vision/regions/merge.h"
#include "plugins/vision/regions/schedule.h"
#include "plugins/vision/regions/survey.h"
#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

class FrameSurvey final : public Survey {
 public:
  FrameSurvey(const Analyzer& analyzer, bool flipped, const RegionOptions& options)
      : analyzer_(analyzer),
        flipped_(flipped),
        options_(options),
        tiling_(Tiling::parse(options.tiles)) {}

  void plan(const FrameFormat& format, bool live) override {
    whole_scaler_ = analyzer_.make_scaler(format, flipped_);
    const TensorFormat& model = analyzer_.picture();
    tiles_ = lay_tiles(format, tiling_, options_.tile_overlap, model.width, model.height);
    const int all = static_cast<int>(tiles_.size()) + 1;
    const bool rationed = options_.tiles_per_frame > 0 && options_.tiles_per_frame < all;
    looks_per_frame_ = tiles_.empty() ? 1
                       : live         ? INT_MAX
                       : rationed     ? options_.tiles_per_frame
                                      : all;
    starts_with_whole_ = !live && looks_per_frame_ > 1;
    schedule_.reset();
    tracker_.reset();
    if (tiles_.empty()) return;
    // Bars leave a tile of the model's size unscaled in a narrow frame, and a crop would leave
    // gaps.
    const bool stretch = tiling_.columns > 0 && analyzer_.interpretation().fit == Fit::kStretch;
    tile_scaler_ = analyzer_.make_scaler(resized(format, tiles_.front()), flipped_,
                                         stretch ? Fit::kStretch : Fit::kLetterbox);
    if (!live && !rationed) return;
    schedule_.emplace(format, tiles_);
    tracker_.emplace(options_.tracker);
  }

  bool follows_every_frame() const override { return schedule_.has_value(); }

  void begin(const Frame& frame, std::optional<int64_t> pts_ns, const Result*) override {
    looks_ = 0;
    if (!tracker_) return;
    tracker_->advance(frame, pts_ns);
    scene_ = scene_.then(tracker_->motion().camera.scene);
  }

  std::optional<Look> next(const Frame& frame, std::span<uint8_t> tensor) override {
    const std::optional<Region> region = next_region(frame.format);
    if (!region) return std::nullopt;
    const Box area = area_of(*region, frame.format);
    Scaler& scaler = area == kWholeFrame ? *whole_scaler_ : *tile_scaler_;
    scaler.scale(crop(frame, *region), tensor);
    return Look{*region, area, scaler.placement(), schedule_.has_value()};
  }

  Result combine(std::span<Look> looks, const DecodeSettings& settings) const override {
    if (looks.size() == 1 && !looks[0].scheduled) return std::move(looks[0].found);
    return merge_looks(looks, settings);
  }

  void learn(const Result& result) override {
    if (!schedule_ || !tracker_) return;
    tracker_->take(result);
    schedule_->take_hints(result);
  }

  std::optional<Result> in_view() override {
    if (!tracker_) return std::nullopt;
    Result known = tracker_->project();
    for (Object& object : known.objects) object.track.reset();  // identities are tputrack's to give
    return known;
  }

  std::optional<FrameMotion> motion() const override {
    if (!tracker_ || !options_.tracker.camera_motion) return std::nullopt;
    return tracker_->motion();
  }

 private:
  std::optional<Region> next_region(const FrameFormat& format) {
    if (looks_ == looks_per_frame_) return std::nullopt;
    const bool first = looks_++ == 0;
    if (!schedule_ || !tracker_)
      return first ? Region{0, 0, format.width, format.height} : tiles_[looks_ - 2];
    if (first) schedule_->begin_frame(std::exchange(scene_, {}), tracker_->targets());
    return first && starts_with_whole_ ? schedule_->whole_frame() : schedule_->next();
  }

  const Analyzer& analyzer_;
  bool flipped_;
  RegionOptions options_;
  Tiling tiling_;

  std::vector<Region> tiles_;
  std::optional<Scaler> whole_scaler_, tile_scaler_;
  int looks_per_frame_ = 1, looks_ = 0;
  bool starts_with_whole_ = false;
  std::optional<Schedule> schedule_;
  std::optional<Tracker> tracker_;  // tells the schedule where the objects are
  Similarity scene_;  // the camera's motion since the last frame that got an inference
};

}  // namespace

std::unique_ptr<Survey> make_survey(const Analyzer& analyzer, bool flipped,
                                    const RegionOptions& options) {
  const Task task = analyzer.interpretation().task;
  const auto require = [&](bool met, std::string_view setting, std::string_view kind) {
    if (met) return;
    fail(ErrorCode::kInvalidArgument, setting, " needs ", kind, ", but this model's task is ",
         to_string(task));
  };
  if (Tiling::parse(options.tiles).on) {
    if (options.kind == InferenceRegion::kRoiList) {
      fail(
          ErrorCode::kInvalidArgument,
          "tiles and inference-region=roi-list cannot go together; give the tiles to the detector");
    }
    require(task == Task::kDetect || task == Task::kPose, "tiles=" + options.tiles,
            "a model that finds objects");
  }
  if (options.kind == InferenceRegion::kFullFrame)
    return std::make_unique<FrameSurvey>(analyzer, flipped, options);
  require(task == Task::kClassify, "inference-region=roi-list", "a classifier");
  return make_object_survey(analyzer, flipped);
}

}  // namespace tpu::vision
