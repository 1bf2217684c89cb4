// A .tlog is a run of packets, each after 8 big-endian bytes of microseconds since 1970.
#pragma once

#include <istream>

#include "app/drone-feed/flight/mavlink/readings.h"

namespace tpu::mavlink {

struct LogSummary {
  /// Of its first packet, by the logger's clock as it was last set. Nothing if it has none.
  std::optional<UtcTime> start;
  std::chrono::microseconds length{0};
  uint64_t damaged_bytes = 0;  // that were skipped
  bool is_cut_short = false;
};

/// Reads any bytes, a little at a time.
class LogReader {
 public:
  struct Entry {
    std::chrono::nanoseconds
        time;  // from the first packet, without the steps of the logger's clock
    Packet packet;
  };

  explicit LogReader(std::istream& file) : file_(file) {}

  /// Nothing at the end.
  std::optional<Entry> next();
  /// Of what has been read.
  const LogSummary& summary() const { return summary_; }

 private:
  using Span = std::chrono::microseconds;

  struct Uptime {
    Address sender;
    Span boot_time, time;
  };

  std::span<const uint8_t> unread();
  void advance_to(UtcTime stamp, std::optional<UtcTime> next_stamp);
  void settle_pause(const Packet& packet);

  std::istream& file_;
  std::vector<uint8_t> buffer_;
  size_t used_ = 0;
  bool is_in_step_ = true;
  LogSummary summary_;
  UtcTime last_stamp_;
  Span pause_{0};  // in the stamps, which may yet prove to be a step of their clock
  std::optional<Uptime> uptime_;
};

}  // namespace tpu::mavlink
