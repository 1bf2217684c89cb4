#include "driver/chip/chip.h"

#include <algorithm>

namespace tpu::chip {
namespace {

using namespace std::chrono_literals;

/// How long a run that is no longer wanted may go on, which spares the chip a reset.
constexpr auto kGrace = 250ms;

/// The time for the largest transfer, on a link that is crowded with other traffic.
Clock::duration piece_time(usb::Speed speed) {
  const bool fast = speed == usb::Speed::kHigh || speed == usb::Speed::kSuper;
  const size_t bytes_per_millisecond = fast ? 4000 : 400;
  return std::chrono::milliseconds(Pump::kPieceBytes / bytes_per_millisecond);
}

}  // namespace

Chip::Chip(std::unique_ptr<usb::Connection> connection, const Settings& settings)
    : pump_(*connection, settings.large_chunks),
      connection_(std::move(connection)),
      registers_(*connection_),
      piece_time_(piece_time(info().speed)) {
  if (info().speed == usb::Speed::kLow)
    fail(ErrorCode::kDeviceFault, "its link runs at USB low speed");
  power_up(registers_, settings, pump_.output_chunk_bytes());
  pump_.listen();
}

Clock::duration Chip::run(const Executable& executable, const Buffers& buffers,
                          Clock::duration patience, const std::atomic<bool>& abandon) {
  pump_.start(executable, buffers);
  Clock::time_point now = Clock::now(), moved_at = now, abandon_at = Clock::time_point::max();
  Clock::duration longest_pause{};
  while (!pump_.finished()) {
    if (abandon) abandon_at = std::min(abandon_at, now + kGrace);
    if (now >= abandon_at) fail(ErrorCode::kCancelled, "the inference was abandoned");
    const Clock::time_point silent_at = moved_at + patience + piece_time_;
    // The verdict needs a look that began after the deadline, as this thread may have been held up.
    const bool overdue = now >= silent_at;
    const uint64_t before = pump_.progress();
    poll(std::min(silent_at, abandon_at) - now);
    now = Clock::now();
    if (pump_.progress() != before) {
      longest_pause = std::max(longest_pause, now - moved_at);
      moved_at = now;
    } else if (overdue) {
      fail(ErrorCode::kDeviceFault, "it stopped answering");
    }
  }
  pump_.forget_run();
  return longest_pause;
}

void Chip::poll(Clock::duration limit) {
  if (!pump_.fault())
    connection_->poll(pump_, std::chrono::ceil<std::chrono::microseconds>(
                                 std::max(limit, Clock::duration::zero())));
  if (pump_.fault()) fail(ErrorCode::kDeviceFault, pump_.fault());
  if (const uint32_t alarms = pump_.take_alarms()) {
    handle_alarms(registers_, alarms);
    pump_.listen_for_alarms();
  }
}

void Chip::close() noexcept {
  try {
    pump_.cancel();
    const auto deadline = Clock::now() + kGrace;
    while (!pump_.idle() && Clock::now() < deadline) connection_->poll(pump_, 50ms);
    power_down(registers_);
  } catch (const std::exception&) {
    // Whoever opens it next resets it first.
  }
}

}  // namespace tpu::chip
