#include "app/drone-feed/flight/links/log_player.h"

#include <cstring>
#include <filesystem>

#include "tpuinfer/error.h"

namespace tpu::feed {

LogPlayer::LogPlayer(const TelemetrySettings& log, mavlink::Vehicle::Choice choice,
                     const reading::Handler& on_reading)
    : name_(log.file),
      on_reading_([this, on_reading, offset = from_seconds(log.offset_seconds)](
                      Nanoseconds time, const reading::Reading& reading) {
        reached_ = time - offset;
        on_reading(reached_, reading);
      }),
      vehicle_(choice, on_reading_) {
  std::error_code unknown;
  if (std::filesystem::is_other(name_, unknown)) {
    fail(ErrorCode::kInvalidArgument, name_, " must be a plain file, as a log is read twice");
  }
  file_.open(name_, std::ios::binary);
  if (!file_) give_up();
}

void LogPlayer::play_until(Nanoseconds time) try {
  while (reached_ < time) {
    const auto entry = reader_.next();
    if (file_.bad()) give_up();
    if (!entry) return;
    if (!std::exchange(has_begun_, true)) own_ = mavlink::OwnLogReader::open(entry->packet);
    // Its readings were mended as they came, and would be spoilt by a second mending.
    if (own_) {
      own_->handle(entry->packet, entry->time, on_reading_);
    } else {
      vehicle_.handle(entry->packet, entry->time);
    }
  }
} catch (const std::bad_alloc&) {
  fail(ErrorCode::kIo, "there is not enough memory to read ", name_,
       ". Close other programs, or raise this one's limit");
}

void LogPlayer::give_up() const {
  const int cause = errno;
  fail(cause == ENOENT ? ErrorCode::kNotFound : ErrorCode::kIo, "cannot read telemetry log '",
       name_, "': ", std::strerror(cause), cause == ENOENT ? "; check the path" : "");
}

mavlink::Vehicle::Choice choice_of(const FlightSettings& settings) {
  return {static_cast<uint8_t>(settings.mavlink.system_id),
          static_cast<uint8_t>(settings.view.gimbal_id)};
}

}  // namespace tpu::feed
