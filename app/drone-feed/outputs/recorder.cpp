// Records MPEG-TS, which has no index to finish, and so plays up to its last byte after a power
// cut.
#include "app/drone-feed/base/footage.h"
#include "app/drone-feed/base/frames.h"
#include "app/drone-feed/base/part.h"
#include "app/drone-feed/flight/telemetry/camera_notes.h"
#include "app/drone-feed/flight/telemetry/demo_autopilot.h"
#include "app/drone-feed/outputs/encoded_inlet.h"
#include "app/drone-feed/outputs/recordings.h"
#include "app/drone-feed/outputs/segment_log.h"
#include "app/drone-feed/outputs/segment_store.h"
#include "app/drone-feed/video/clean_encoder.h"
#include "plugins/gst/meta/attachment.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

constexpr const char* kAlarm = "NO REC";
constexpr auto kBacklog = 10s;  // cards pause for seconds
constexpr auto kTendingInterval = 1s;
/// For longer than this, a pause of the disk is not called recording.
constexpr auto kLongestPause = 3s;
constexpr auto kRounding = 1ms;
/// Pictures go to the muxer in batches, for each of which its two threads wake once.
constexpr auto kBatchInterval = 250ms;
constexpr size_t kMostWaitingFrames = 600;

void write_buffer(SegmentStore& store, GstBuffer* buffer) {
  store.write_video(Mapped(buffer).view());
}

/// The tables that say what the stream holds, with which each file must begin.
void write_tables(SegmentStore& store, const GstCaps* caps) {
  const GValue* tables = gst_structure_get_value(gst_caps_get_structure(caps, 0), "streamheader");
  for (guint i = 0; tables && i < gst_value_array_get_size(tables); ++i) {
    write_buffer(store, gst_value_get_buffer(gst_value_array_get_value(tables, i)));
  }
}

Chain muxer_chain() {
  return {inlet("recorder", false),
          {"mpegtsmux", {{"name", "muxer"}, {"latency", concat(GST_SECOND)}}},
          tap()};
}

mavlink::Notes notes_for_logs(const Settings& settings, const SourceFacts& source) {
  // A float holds any number below this.
  static const int run = g_random_int_range(0, 1 << 24);
  const auto flight = FlightSettings::of(settings);
  mavlink::Notes notes;
  try {
    notes = notes_on(
        Locator(flies_demo(source, flight) ? demo_view(source, flight.view) : flight.view));
  } catch (const Error& error) {
    warn("the recording's logs will not describe the camera: ", error.what());
  }
  notes[kRunNote] = static_cast<float>(run);
  notes[kOverlayNote] = settings.get<RecordSettings>().overlay ? 1 : 0;
  return notes;
}

class Recorder final : public Part {
 public:
  Recorder(const Settings& settings, const SourceFacts& source, Frames& frames,
           const Controls& controls, const Telemetry& telemetry, Footage& footage,
           uint64_t& freed_bytes)
      : settings_(settings.get<RecordSettings>()),
        notes_(notes_for_logs(settings, source)),
        clean_(settings_.overlay
                   ? nullptr
                   : std::make_unique<CleanEncoder>(VideoSettings::of(settings), frames)),
        frames_(clean_ ? clean_->frames() : frames),
        telemetry_(telemetry),
        footage_(footage),
        controls_(controls),
        store_(settings_.folder, uint64_t{1000000} * settings_.max_megabytes, freed_bytes),
        results_(frames.drawn, {kMostWaitingFrames},
                 std::bind_front(&Recorder::pick_results, this)),
        pipeline_("recorder", muxer_chain(), {.on_frame = std::bind_front(&Recorder::write, this)}),
        inlet_(pipeline_.find("appsrc"), kBacklog, EncodedInlet::Times::kKept),
        pictures_(frames_.encoded, {kMostWaitingFrames},
                  std::bind_front(&Recorder::pick_picture, this)) {
    pipeline_.start();
  }

  ~Recorder() override {
    pipeline_.stop();
    if (log_) footage_.end(last_written_ + kRounding);
  }

  void describe(Status& status) const override {
    if (clean_ && status.encoder.empty()) clean_->describe(status);
    status.recording = controls_.recording && is_writing_ && !is_behind_ &&
                       unwritten_since_.load() > uptime() - kLongestPause;
    if (is_behind_) status.faults.push_back({kAlarm, "the disk is too slow for the recording"});
  }

  void announce() const override { say("Recording: ", settings_.folder); }

  void finish() override {
    if (clean_) clean_->finish();
    feed_muxer();
    pipeline_.drain();
    pipeline_.stop();
    close_log();
  }

 private:
  struct Results {
    Nanoseconds time;
    std::vector<vision::ReportPtr> reports;
  };

  std::optional<Results> pick_results(const Frame& frame) const;
  std::optional<Frame> pick_picture(const Frame& frame);
  void feed_muxer();
  bool segment_is_due(const Frame& packets) const;
  void write(const Frame& packets);
  void begin_segment(Nanoseconds time);
  void close_log();
  void save_pause();
  std::string take_results(Nanoseconds until);

  const RecordSettings settings_;
  const mavlink::Notes notes_;
  const std::unique_ptr<CleanEncoder> clean_;
  Frames& frames_;  // whose encoded pictures are recorded
  const Telemetry& telemetry_;
  Footage& footage_;
  const Controls& controls_;
  // The encoder's thread's. The last is set before the muxer has any frame.
  bool is_paused_ = true, has_asked_for_keyframe_ = false;
  std::optional<Nanoseconds> first_frame_;

  std::atomic<bool> is_behind_ = false;
  std::atomic<bool> is_writing_ = false;  // the disk has taken a picture since the last pause
  std::atomic<Nanoseconds> resumed_at_ = Nanoseconds::max();  // until that begins a segment
  std::atomic<Nanoseconds> unwritten_since_ = Nanoseconds::max();

  std::mutex mutex_;  // covers this group, which is the muxer's thread's but for a pause
  SegmentStore store_;
  std::optional<Nanoseconds> segment_start_;
  std::optional<SegmentLog> log_;
  Nanoseconds last_tended_{0}, last_written_{0};
  Nanoseconds origin_{0};  // the frames' time at which the muxer's own is zero

  Inbox<Results> results_;
  Pipeline pipeline_;
  EncodedInlet inlet_;
  Inbox<Frame> pictures_;
  Watch timer_ = watch_interval(kBatchInterval, [this] {
    feed_muxer();
    if (!controls_.recording) save_pause();
  });
};

auto Recorder::pick_results(const Frame& frame) const -> std::optional<Results> {
  if (!controls_.recording) return std::nullopt;
  return Results{frame.time(), gst::reports_to_record(frame.buffer.get())};
}

// After a pause it starts again at a keyframe, in a new segment.
std::optional<Frame> Recorder::pick_picture(const Frame& frame) {
  if (!controls_.recording) {
    if (!std::exchange(is_paused_, true)) footage_.end(frame.time() - kRounding);
    is_behind_ = is_writing_ = has_asked_for_keyframe_ = false;
  } else if (is_paused_ && frame.is_keyframe()) {
    is_paused_ = false;
    resumed_at_ = frame.time();
    if (!first_frame_) first_frame_ = frame.time();
  } else if (is_paused_ && !std::exchange(has_asked_for_keyframe_, true)) {
    frames_.wants_keyframe = true;
  }
  return is_paused_ ? std::nullopt : std::optional(frame.share());
}

void Recorder::feed_muxer() {
  while (const std::optional<Frame> frame = pictures_.take()) {
    Nanoseconds idle = Nanoseconds::max();
    unwritten_since_.compare_exchange_strong(idle, uptime());
    is_behind_ = !inlet_.push(*frame);
    if (is_behind_) warn("the disk is too slow; the recording has a gap");
  }
}

bool Recorder::segment_is_due(const Frame& packets) const {
  if (!segment_start_) return true;
  return packets.is_keyframe() &&
         (uptime() - *segment_start_ >= from_seconds(settings_.segment_seconds) - 50ms ||
          store_.segment_is_large());
}

void Recorder::write(const Frame& packets) {
  const std::lock_guard lock(mutex_);
  if (!segment_start_) origin_ = *first_frame_ - packets.time();
  const Nanoseconds time = origin_ + packets.time();
  const bool resumes = time + kRounding >= resumed_at_.load();
  if (resumes) {
    take_results(time - kRounding);  // which are of pictures that were not recorded
    resumed_at_ = Nanoseconds::max();
  }
  if (resumes || segment_is_due(packets)) {
    begin_segment(time);
    if (segment_start_) write_tables(store_, packets.caps.get());
    segment_start_ = uptime();
  }
  write_buffer(store_, packets.buffer.get());
  store_.write_results(take_results(time + kRounding));
  store_.write_log(log_->take_due(last_written_ = time));
  is_writing_ = controls_.recording && resumed_at_.load() == Nanoseconds::max();
  unwritten_since_ = Nanoseconds::max();
  if (uptime() - last_tended_ >= kTendingInterval) {
    last_tended_ = uptime();
    store_.tend();
  }
}

void Recorder::begin_segment(Nanoseconds time) {
  close_log();
  footage_.begin(time - kSmallestStep, store_.begin_segment());
  log_.emplace(telemetry_, time, notes_);
}

void Recorder::close_log() {
  if (log_) store_.write_log(log_->take_rest());
}

// The power is often the next thing to be switched off.
void Recorder::save_pause() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || !log_ || uptime() - last_written_ < kTendingInterval) return;
  const std::string rest = log_->take_rest();
  if (rest.empty()) return;
  store_.write_log(rest);
  store_.tend();
}

std::string Recorder::take_results(Nanoseconds until) {
  std::string lines;
  while (const auto due = results_.take([&](const Results& one) { return one.time <= until; })) {
    for (const vision::ReportPtr& report : due->reports) lines += report->json() + '\n';
  }
  return lines;
}

}  // namespace

template <>
void plan_part<"recorder">(Plan& plan, Frames& frames, Controls& controls, Telemetry& telemetry,
                           Footage& footage) {
  const auto record = plan.declare<RecordSettings>();
  if (record.folder.empty()) return;
  if (plan.mode == Mode::kSinglePass) {
    return warn("--once records nothing to ", record.folder, "; its video goes to --output");
  }
  const auto open = [&, settings = plan.settings, source = plan.facts.footage,
                     freed_bytes = std::make_shared<uint64_t>()] {
    return std::make_unique<Recorder>(settings, source, frames, controls, telemetry, footage,
                                      *freed_bytes);
  };
  plan.facts.can_record = true;
  plan.facts.needs_encoder |= record.overlay;
  plan.add({.tag = "recorder",
            .name = "recording to " + record.folder,
            .alarm = kAlarm,
            .chain = muxer_chain(),
            .summary = concat("Records to ", record.folder, " in segments of ",
                              record.segment_seconds, " s, keeping at most ", record.max_megabytes,
                              " MB", record.overlay ? "" : ", from an encoder of its own"),
            .open = open});
}

}  // namespace tpu::feed
