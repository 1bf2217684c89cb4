// Reads the recorder's segments as one video, with their logs as its telemetry.
#include "app/drone-feed/base/files.h"
#include "app/drone-feed/flight/telemetry/camera_notes.h"
#include "app/drone-feed/once/reel.h"
#include "app/drone-feed/once/segment_pictures.h"
#include "app/drone-feed/once/segments.h"
#include "app/drone-feed/outputs/segment_store.h"
#include "app/drone-feed/video/video_settings.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

/// Stands for any break in the recording. It is long enough for the tracker to forget.
constexpr auto kBreak = 5s;
/// A name has only whole seconds, and is given a moment after the first frame.
constexpr auto kNameSlack = 2s;

class RecordingReel final : public Reel {
 public:
  RecordingReel(const Settings& settings, Program& program)
      : settings_(settings),
        program_(program),
        segments_(find_segments(settings.get<SourceSettings>().location, flight_)) {
    file_.filmed_at = segments_.front().start;
    for (const Segment& one : segments_) file_.duration += one.length;
    if (std::ranges::count(segments_, 0s, &Segment::length) > 0) file_.duration = {};
    say("Source:    ", segments_.size(), segments_.size() == 1 ? " segment" : " segments");
  }

  const VideoFile& file() const override { return file_; }
  Chain chain() const override { return SegmentPictures::chain(); }

  void connect(Pipeline& pipeline) override {
    const Segment& segment = segments_[index_];
    pictures_.emplace(segment.video, segment.first_frame).feed(pipeline.find("appsrc"));
  }

  Frames::Timing place(std::optional<Nanoseconds> stamp, Nanoseconds interval) override {
    const Segment& segment = segments_[index_];
    if (playing_ != &segment) begin(segment);
    const Nanoseconds time =
        stamp ? std::max<Nanoseconds>(start_ + *stamp, last_frame_ + 1ms) : end_;
    last_frame_ = time;
    end_ = time + interval;
    return {time, time - stretch_start_ + (stretch_opener_->start - segments_.front().start)};
  }

  bool advance(std::string& damage) override {
    const Segment& segment = segments_[index_];
    const std::string name = segment.video, reason = damage.empty() ? "" : ": " + damage;
    if (playing_ != &segment) {
      warn(name, " has no picture that can be read, and was not searched", reason);
    } else if (!damage.empty() || pictures_->is_damaged()) {
      warn(name, " is cut short or damaged, as by a loss of power. What it holds up to ",
           clock_text(end_ - start_), " was searched", reason);
    }
    damage.clear();
    return ++index_ < segments_.size();
  }

 private:
  /// When the segment starts, if it follows straight on from the last.
  std::optional<Nanoseconds> seam_with(const Segment& segment) const {
    if (!playing_) return std::nullopt;
    if (playing_->is_of_run(segment)) {
      const Nanoseconds start = start_ + *segment.first_frame - *playing_->first_frame;
      return start > last_frame_ && start < end_ + kBreak ? std::optional(start) : std::nullopt;
    }
    const bool follows = playing_->log.empty() && segment.log.empty() &&
                         abs(segment.start - playing_->start - (end_ - start_)) < kNameSlack;
    return follows ? std::optional(end_) : std::nullopt;
  }

  void begin(const Segment& segment) {
    const std::optional<Nanoseconds> seam = seam_with(segment);
    start_ = seam.value_or(playing_ ? end_ + kBreak : end_);
    playing_ = &segment;
    program_.footage.begin(start_, segment.video.filename());
    if (!seam) begin_stretch(segment);
    if (segment.log.empty() || !flight_.telemetry.file.empty()) return;
    LogPlayer({segment.log}, choice_of(flight_), [this](Nanoseconds time, const auto& reading) {
      program_.telemetry.change_stretch(
          stretch_start_, [&](Stretch& stretch) { stretch.history.add(start_ + time, reading); });
    }).play_until(Nanoseconds::max());
  }

  void begin_stretch(const Segment& segment) {
    stretch_start_ = start_;
    stretch_opener_ = &segment;
    const auto locator = std::make_shared<Locator>(noted_camera(segment.notes, settings_));
    if (segment.has_position) warn_of_missing_view(locator->settings());
    program_.telemetry.change_stretch(stretch_start_, [&](Stretch& stretch) {
      stretch.locator = locator;
      stretch.history.add(start_, reading::Clock{segment.start});
      if (segment.log.empty()) stretch.lack = "the recording has no telemetry log";
    });
  }

  const Settings settings_;
  const FlightSettings flight_ = FlightSettings::of(settings_);
  Program& program_;
  const std::vector<Segment> segments_;
  VideoFile file_;
  size_t index_ = 0;
  std::optional<SegmentPictures> pictures_;
  const Segment *playing_ = nullptr, *stretch_opener_ = nullptr;  // the first gave the last frame
  Nanoseconds start_{0}, stretch_start_{0}, last_frame_ = -1ms, end_{0};
};

}  // namespace

bool is_recording(const std::string& source) {
  std::filesystem::path path = source;
  return is_directory(path) ||
         (path.extension() == ".ts" && matches(kSegmentPattern, path.filename()) &&
          exists(path.replace_extension(kLogEnding)));
}

std::unique_ptr<Reel> open_recording(const Settings& settings, Program& program) {
  return std::make_unique<RecordingReel>(settings, program);
}

}  // namespace tpu::feed
