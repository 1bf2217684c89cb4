#include "app/drone-feed/outputs/segment_log.h"

namespace tpu::feed {
namespace {

UtcTime utc_of(const Telemetry& telemetry, Nanoseconds time) {
  return telemetry.at(time).utc.value_or(
      floor<UtcTime::duration>(std::chrono::system_clock::now() - (uptime() - time)));
}

}  // namespace

SegmentLog::SegmentLog(const Telemetry& telemetry, Nanoseconds first_frame,
                       const mavlink::Notes& notes)
    : telemetry_(telemetry),
      written_until_(first_frame),
      last_frame_(first_frame),
      writer_(first_frame, utc_of(telemetry, first_frame), notes) {
  for (const reading::Reading& one : telemetry.state_at(first_frame)) writer_.add(first_frame, one);
  add_changes(telemetry.at(first_frame));
}

std::string SegmentLog::take_due(Nanoseconds frame_time) {
  last_frame_ = frame_time;
  const Nanoseconds settled = std::min(frame_time, uptime() - kSettling);
  return settled - written_until_ < kSettling ? writer_.take() : take_until(settled);
}

std::string SegmentLog::take_rest() {
  const Nanoseconds end = std::min(last_frame_ + kOverlap, uptime());
  return end > written_until_ ? take_until(end) : writer_.take();
}

std::string SegmentLog::take_until(Nanoseconds time) {
  add_changes(telemetry_.at(time));
  for (const auto& [when, reading] : telemetry_.between(written_until_, time)) {
    if (!std::holds_alternative<reading::Tiles>(reading)) writer_.add(when, reading);
  }
  writer_.advance_to(written_until_ = time);
  return writer_.take();
}

void SegmentLog::add_changes(const Aircraft& aircraft) {
  writer_.add(written_until_, reading::Crowd{aircraft.is_crowded});
  if (std::exchange(tiles_, aircraft.tiles) != aircraft.tiles && tiles_) {
    writer_.add(written_until_, reading::Tiles{tiles_});
  }
}

}  // namespace tpu::feed
