// Records MPEG-TS, which has no index to finish, and so plays up to its last byte after a power
// cut.
#include <deque>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/outputs/encoded_inlet.h"
#include "app/drone-feed/outputs/output.h"
#include "app/drone-feed/outputs/segment_store.h"
#include "app/drone-feed/video/plans.h"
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
constexpr size_t kResultsBacklog = 600;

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

Chain muxer_chain() { return {encoded_inlet(false), {"mpegtsmux"}, tap()}; }

class Recorder final : public Output {
 public:
  Recorder(const RecordSettings& settings, OutputHost& host, uint64_t& freed_bytes)
      : settings_(settings),
        host_(host),
        store_(settings.folder, uint64_t{1000000} * settings.max_megabytes, freed_bytes),
        pipeline_("recorder", muxer_chain(),
                  {.on_frame = [this](Frame packets) { write(packets); }}),
        inlet_(pipeline_.find("appsrc"), kBacklog, EncodedInlet::Times::kKept) {
    pipeline_.start();
  }

  void take_picture(const Frame& frame) override {
    if (!host_.controls().recording) return;
    const std::lock_guard lock(mutex_);
    if (results_.size() >= kResultsBacklog) results_.pop_front();
    results_.push_back({frame.time(), gst::reports_to_record(frame.buffer.get())});
  }

  void take_encoded(const Frame& frame) override {
    if (!is_wanted(frame)) return;
    if (!first_frame_ && frame.is_keyframe()) first_frame_ = frame.time();
    Nanoseconds idle = Nanoseconds::max();
    unwritten_since_.compare_exchange_strong(idle, uptime());
    is_behind_ = !inlet_.push(frame);
    if (is_behind_) warn("the disk is too slow; the recording has a gap");
  }

  void describe(Status& status) const override {
    status.recording = host_.controls().recording && is_writing_ && !is_behind_ &&
                       unwritten_since_.load() > uptime() - kLongestPause;
    if (is_behind_) status.faults.push_back({kAlarm, "the disk is too slow for the recording"});
  }

  void announce() const override { say("Recording: ", settings_.folder); }

  void finish() override {
    pipeline_.drain();
    pipeline_.stop();
  }

 private:
  bool is_wanted(const Frame& frame);
  bool segment_is_due(const Frame& packets) const;
  void write(const Frame& packets);
  std::string take_results(Nanoseconds until);

  RecordSettings settings_;
  OutputHost& host_;
  // The encoder's thread's. The second is set before the muxer has any frame.
  bool is_paused_ = false;
  std::optional<Nanoseconds> first_frame_;

  std::atomic<bool> is_behind_ = false, has_resumed_ = false;
  std::atomic<bool> is_writing_ = false;  // the disk has taken a picture since the last pause
  std::atomic<Nanoseconds> unwritten_since_ = Nanoseconds::max();
  std::mutex mutex_;  // covers results_, which are by their frames' times
  std::deque<std::pair<Nanoseconds, std::vector<vision::ReportPtr>>> results_;

  // The muxer's thread's.
  SegmentStore store_;
  std::optional<Nanoseconds> segment_start_;
  Nanoseconds last_tended_{0};
  Nanoseconds origin_{0};  // the frames' time at which the muxer's own is zero

  Pipeline pipeline_;
  EncodedInlet inlet_;
};

// After a pause it starts again at a keyframe, in a new segment.
bool Recorder::is_wanted(const Frame& frame) {
  if (!host_.controls().recording) {
    is_paused_ = true;
    is_behind_ = is_writing_ = false;
  } else if (is_paused_ && frame.is_keyframe()) {
    is_paused_ = false;
    has_resumed_ = true;
  }
  return !is_paused_;
}

bool Recorder::segment_is_due(const Frame& packets) const {
  if (!segment_start_) return true;
  return packets.is_keyframe() &&
         (uptime() - *segment_start_ >= from_seconds(settings_.segment_seconds) - 50ms ||
          store_.segment_is_large() || has_resumed_);
}

void Recorder::write(const Frame& packets) {
  if (!segment_start_) origin_ = *first_frame_ - packets.time();
  const Nanoseconds time = origin_ + packets.time();
  if (segment_is_due(packets)) {
    // These are of pictures that were not recorded.
    if (!segment_start_ || has_resumed_) take_results(time - kRounding);
    store_.begin_segment();
    if (segment_start_) write_tables(store_, packets.caps.get());
    segment_start_ = uptime();
    has_resumed_ = false;
  }
  write_buffer(store_, packets.buffer.get());
  store_.write_results(take_results(time + kRounding));
  is_writing_ = true;
  unwritten_since_ = Nanoseconds::max();
  if (uptime() - last_tended_ >= kTendingInterval) {
    last_tended_ = uptime();
    store_.tend();
  }
}

std::string Recorder::take_results(Nanoseconds until) {
  std::vector<vision::ReportPtr> due;
  std::unique_lock lock(mutex_);
  for (; !results_.empty() && results_.front().first <= until; results_.pop_front()) {
    due.insert(due.end(), results_.front().second.begin(), results_.front().second.end());
  }
  lock.unlock();
  std::string lines;
  for (const vision::ReportPtr& result : due) lines += result->json() + '\n';
  return lines;
}

}  // namespace

std::optional<OutputPlan> plan_recorder(const Settings& settings) {
  const RecordSettings& record = settings.record;
  if (record.folder.empty()) return std::nullopt;
  return OutputPlan{
      .name = "recording to " + record.folder,
      .alarm = kAlarm,
      .needs_encoder = true,
      .heading = "recorder",
      .chain = muxer_chain(),
      .summary = concat("Records to ", record.folder, " in segments of ", record.segment_seconds,
                        " s, keeping at most ", record.max_megabytes, " MB"),
      .open = [record, freed_bytes = std::make_shared<uint64_t>()](OutputHost& host) {
        return std::make_unique<Recorder>(record, host, *freed_bytes);
      }};
}

}  // namespace tpu::feed
