#include "app/drone-feed/outputs/recorder.h"

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/plan/plans.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

constexpr auto kBacklog = 10s;  // cards pause for seconds
constexpr auto kSyncInterval = 1s;
constexpr size_t kResultsBacklog = size_t{1} << 20;

void write_buffer(SegmentStore& store, GstBuffer* buffer) {
  GstMapInfo map;
  if (!gst_buffer_map(buffer, &map, GST_MAP_READ)) return;
  const auto unmap = [buffer](GstMapInfo* mapped) { gst_buffer_unmap(buffer, mapped); };
  const std::unique_ptr<GstMapInfo, decltype(unmap)> guard(&map, unmap);
  store.write_video({reinterpret_cast<const char*>(map.data), map.size});
}

/// The tables that say what the stream holds, with which each file must begin.
void write_tables(SegmentStore& store, const GstCaps* caps) {
  const GValue* tables = gst_structure_get_value(gst_caps_get_structure(caps, 0), "streamheader");
  for (guint i = 0; tables && i < gst_value_array_get_size(tables); ++i) {
    write_buffer(store, gst_value_get_buffer(gst_value_array_get_value(tables, i)));
  }
}

}  // namespace

Recorder::Recorder(const RecordSettings& settings)
    : settings_(settings),
      cap_bytes_(uint64_t{1000000} * settings.max_megabytes),
      pipeline_("recorder", plan_recorder(),
                {.on_frame = [this](Frame packets) { write(packets); },
                 .on_error = [this](const std::string& text) { give_up(text); }}),
      inlet_(pipeline_.find("appsrc"), kBacklog, EncodedInlet::Times::kKept) {
  try {
    store_ = std::make_unique<SegmentStore>(settings.folder, cap_bytes_);
  } catch (const std::system_error& error) {
    const int cause = error.code().value();
    if (cause != ENOSPC && cause != EDQUOT && cause != EROFS && cause != EIO) {
      fail(ErrorCode::kIo, "cannot record in ", settings.folder, ": ", error.code().message(),
           ". Choose a folder that this user may write to");
    }
    give_up(error.code().message());
  }
  pipeline_.start();
}

void Recorder::push(const Frame& frame) {
  if (recording_ && !inlet_.push(frame)) warn("the disk is too slow; the recording has a gap");
}

void Recorder::add_result(std::string_view json) {
  const std::lock_guard lock(mutex_);
  if (recording_ && results_.size() < kResultsBacklog) (results_ += json) += '\n';
}

void Recorder::finish() {
  pipeline_.drain();
  pipeline_.stop();
  try {
    if (recording_ && segment_start_) write_results();
  } catch (const std::system_error& error) {
    give_up(error.code().message());
  }
}

// Segments are also kept small beside the cap, so that deleting one loses little.
bool Recorder::segment_is_due(const Frame& packets) const {
  if (!segment_start_) return true;
  return packets.is_keyframe() &&
         (uptime() - *segment_start_ >= from_seconds(settings_.segment_seconds) - 50ms ||
          store_->segment_bytes() >= cap_bytes_ / 4);
}

void Recorder::write(const Frame& packets) {
  if (!recording_) return;
  try {
    if (segment_is_due(packets)) {
      store_->begin_segment();
      if (segment_start_) write_tables(*store_, packets.caps.get());
      segment_start_ = uptime();
    }
    write_buffer(*store_, packets.buffer.get());
    write_results();
    if (uptime() - last_sync_ >= kSyncInterval) {
      last_sync_ = uptime();
      store_->sync();
    }
  } catch (const std::system_error& error) {
    give_up(error.code().message());
  }
}

void Recorder::write_results() {
  std::unique_lock lock(mutex_);
  const std::string lines = std::exchange(results_, {});
  lock.unlock();
  store_->write_results(lines);
}

void Recorder::give_up(const std::string& reason) {
  if (!recording_.exchange(false)) return;
  warn("recording to ", settings_.folder, " has stopped: ", reason,
       ". The video goes on. If the disk is full, free some space or lower record.max_megabytes");
}

}  // namespace tpu::feed
