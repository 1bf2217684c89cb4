#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "plugins/vision/analyzer.h"
#include "plugins/vision/regions/cells.h"
#include "plugins/vision/regions/look.h"
#include "plugins/vision/track/tracker.h"

namespace tpu::vision {

enum class InferenceRegion { kFullFrame, kRoiList };

/// Which regions of a frame the model is shown.
struct RegionOptions {
  InferenceRegion kind = InferenceRegion::kFullFrame;
  std::string tiles = "off";  // for Tiling::parse()
  double tile_overlap = 0.2;
  int tiles_per_frame = 0;
  TrackerOptions tracker;  // of the one that follows objects between the turns of their tiles

  /// Whether a frame may take more than one inference.
  bool splits_frames() const { return tiles != "off" || kind == InferenceRegion::kRoiList; }
};

/// What may come with a frame. It is all borrowed.
struct Aids {
  const Result* earlier = nullptr;  // what another element found on it
  const Frame* scan = nullptr;      // the same view with more pixels, to cut regions from
  Cells skipped;                    // where a schedule need not spend a look
  /// Another element's, for a schedule to move on to the frame and use in place of its own. It
  /// must last until the next frame begins.
  Tracker* tracker = nullptr;
};

/// How closely the frames are searched.
struct Detail {
  int tiles = 0;  // that take turns
  int width = 0;  // of the frame, in the pixels that the model is shown of a tile
};

/// Chooses the regions of each frame, and makes a result of what was found in them. It belongs to
/// the streaming thread, except for combine().
class Survey {
 public:
  virtual ~Survey() = default;

  /// Starts afresh. When `live`, next() is asked only for as long as the device has time. Throws
  /// Error.
  virtual void plan(const FrameFormat& format, bool live) = 0;
  /// Whether begin() must also be given the frames that get no inference.
  virtual bool follows_every_frame() const = 0;

  /// Throws Error for a scan that has too many tiles.
  virtual void begin(const Frame& frame, std::optional<int64_t> pts_ns, const Aids& aids) = 0;
  /// The frame's next look, if it has one, with the model's input for it in `tensor`.
  virtual std::optional<Look> next(const Frame& frame, const Aids& aids,
                                   std::span<uint8_t> tensor) = 0;
  /// Fills in the task, its lists and the regions. The looks are all of one frame's, or when live
  /// just one. Any thread may call it.
  virtual Result combine(std::span<Look> looks, const DecodeSettings& settings) const = 0;
  /// Hears of each result, no sooner than begin() of its frame.
  virtual void learn(const Result& result) = 0;

  /// All that is known to be on this frame, where no single result says that.
  virtual std::optional<Result> in_view() = 0;
  /// If it measured the camera's motion into this frame.
  virtual std::optional<FrameMotion> motion() const { return std::nullopt; }
  virtual Detail detail() const { return {}; }
};

/// `analyzer` must outlive it. `flipped`: Session::input_is_flipped(0). Throws Error for options
/// that are wrong, or that do not suit the model.
std::unique_ptr<Survey> make_survey(const Analyzer& analyzer, bool flipped,
                                    const RegionOptions& options);
/// What make_survey() gives for roi-list.
std::unique_ptr<Survey> make_object_survey(const Analyzer& analyzer, bool flipped);

}  // namespace tpu::vision
