// The whole frame and its tiles: all of them in turn, or those that a Schedule chooses.
#include <algorithm>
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

/// The tiles of frames of one format.
struct TileSet {
  FrameFormat format;
  std::vector<Region> regions;
  std::optional<Scaler> scaler;
  int looks_per_frame = 1;  // with the whole frame
  std::optional<Schedule> schedule;
  Similarity scene;  // the camera's motion since the schedule's last frame
};

class FrameSurvey final : public Survey {
 public:
  FrameSurvey(const Analyzer& analyzer, bool flipped, const RegionOptions& options)
      : analyzer_(analyzer),
        flipped_(flipped),
        options_(options),
        tiling_(Tiling::parse(options.tiles)),
        own_tracker_(options.tracker) {}

  void plan(const FrameFormat& format, bool live) override {
    live_ = live;
    of_picture_ = tiles_for(format);
    // Beside a schedule the whole frame is for large objects, which need no mixing of pixels.
    whole_scaler_ =
        analyzer_.make_scaler(format, flipped_, Fit::kAuto, of_picture_.schedule.has_value());
    of_scan_ = {};
    tiles_ = &of_picture_;
    own_tracker_.reset();
    tracker_ = nullptr;
  }

  bool follows_every_frame() const override { return of_picture_.schedule || of_scan_.schedule; }

  void begin(const Frame& frame, std::optional<int64_t> pts_ns, const Aids& aids) override {
    looks_ = 0;
    if (aids.scan && aids.scan->format != of_scan_.format) of_scan_ = tiles_for(aids.scan->format);
    // Each keeps its schedule, so a scan that comes and goes starves no tile.
    tiles_ = aids.scan ? &of_scan_ : &of_picture_;
    tracker_ = !follows_every_frame() ? nullptr : aids.tracker ? aids.tracker : &own_tracker_;
    if (!tracker_) return;
    tracker_->advance(frame, pts_ns);
    tiles_->scene = tiles_->scene.then(tracker_->motion().camera.scene);
  }

  std::optional<Look> next(const Frame& frame, const Aids& aids,
                           std::span<uint8_t> tensor) override {
    const std::optional<Region> region = next_region(aids.skipped);
    if (!region) return std::nullopt;
    const Box area = area_of(*region, tiles_->format);
    // The whole frame shrinks so much that the smaller picture will do.
    const bool whole = area == kWholeFrame;
    Scaler& scaler = whole ? *whole_scaler_ : *tiles_->scaler;
    const Frame& source = whole || !aids.scan ? frame : *aids.scan;
    scaler.scale(whole ? source : crop(source, *region), tensor);
    return Look{area, scaler.placement(), tracker_ != nullptr, {}, source.format.width};
  }

  Result combine(std::span<Look> looks, const DecodeSettings& settings) const override {
    if (looks.size() == 1 && !looks[0].scheduled) return std::move(looks[0].found);
    return merge_looks(looks, settings);
  }

  void learn(const Result& result) override {
    if (tracker_) tracker_->take(result);
    if (tiles_->schedule) tiles_->schedule->take_hints(result);
  }

  std::optional<Result> in_view() override {
    if (tracker_ != &own_tracker_) return std::nullopt;
    Result known = tracker_->project();
    for (Object& object : known.objects) object.track.reset();  // identities are tputrack's to give
    return known;
  }

  std::optional<FrameMotion> motion() const override {
    if (tracker_ != &own_tracker_ || !options_.tracker.camera_motion) return std::nullopt;
    return tracker_->motion();
  }

  Detail detail() const override {
    if (tiles_->regions.empty()) return {};
    return {tiles_->schedule ? tiles_->schedule->tiles_in_use()
                             : static_cast<int>(tiles_->regions.size()),
            analyzer_.picture().width * tiles_->format.width /
                std::max(tiles_->regions.front().width, analyzer_.picture().width)};
  }

 private:
  TileSet tiles_for(const FrameFormat& format) const {
    const TensorFormat& model = analyzer_.picture();
    TileSet tiles{format,
                  lay_tiles(format, tiling_, options_.tile_overlap, model.width, model.height)};
    if (tiles.regions.empty()) return tiles;
    const int all = static_cast<int>(tiles.regions.size()) + 1;
    const bool rationed = options_.tiles_per_frame > 0 && options_.tiles_per_frame < all;
    tiles.looks_per_frame = live_ ? INT_MAX : rationed ? options_.tiles_per_frame : all;
    // Bars leave a tile of the model's size unscaled in a narrow frame, and a crop would leave
    // gaps.
    const bool stretch = tiling_.columns > 0 && analyzer_.interpretation().fit == Fit::kStretch;
    tiles.scaler = analyzer_.make_scaler(resized(format, tiles.regions.front()), flipped_,
                                         stretch ? Fit::kStretch : Fit::kLetterbox);
    if (live_ || rationed) tiles.schedule.emplace(format, tiles.regions);
    return tiles;
  }

  std::optional<Region> next_region(const Cells& skipped) {
    auto& [format, regions, scaler, looks_per_frame, schedule, scene] = *tiles_;
    if (looks_ == looks_per_frame) return std::nullopt;
    const bool first = looks_++ == 0;
    if (!schedule) return first ? Region{0, 0, format.width, format.height} : regions[looks_ - 2];
    if (first) schedule->begin_frame(std::exchange(scene, {}), tracker_->targets(), skipped);
    return first && !live_ && looks_per_frame > 1 ? schedule->whole_frame() : schedule->next();
  }

  const Analyzer& analyzer_;
  bool flipped_;
  RegionOptions options_;
  Tiling tiling_;
  bool live_ = false;
  std::optional<Scaler> whole_scaler_;
  TileSet of_picture_, of_scan_;
  Tracker own_tracker_;

  // Of the frame in hand.
  TileSet* tiles_ = &of_picture_;
  Tracker* tracker_ = nullptr;  // tells a schedule where the objects are
  int looks_ = 0;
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
