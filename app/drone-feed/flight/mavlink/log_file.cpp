#include "app/drone-feed/flight/mavlink/log_file.h"

#include <algorithm>
#include <utility>

namespace tpu::mavlink {
namespace {

using namespace std::chrono_literals;

constexpr size_t kStampBytes = 8;
constexpr size_t kTwoEntries = 600, kBytesAtOnce = 1 << 16;
/// A logger's threads may write a little out of turn.
constexpr auto kStampDisorder = 250ms;
/// A shorter step of the logger's clock passes for a late link, which comes to the same.
constexpr auto kShortestPause = 20s;
constexpr std::chrono::hours kLongestPause(48), kLongestLog(24 * 365);

/// A time's first byte is 0 until the year 4253.
Framing entry_at(std::span<const uint8_t> bytes) {
  if (!bytes.empty() && bytes[0] != 0) return {};
  Framing framing = frame_at(bytes.subspan(std::min(bytes.size(), kStampBytes)));
  framing.size += kStampBytes;
  if (framing.kind == Framing::kUnknownMessage && framing.size > bytes.size()) {
    framing.kind = Framing::kIncomplete;
  }
  return framing;
}

UtcTime stamp_of(std::span<const uint8_t> entry) {
  int64_t microseconds = 0;
  for (const uint8_t byte : entry.first(kStampBytes)) microseconds = microseconds << 8 | byte;
  return UtcTime(std::chrono::microseconds(microseconds));
}

}  // namespace

std::span<const uint8_t> LogReader::unread() {
  if (buffer_.size() - used_ < kTwoEntries && file_) {
    buffer_.erase(buffer_.begin(),
                  buffer_.begin() + static_cast<ptrdiff_t>(std::exchange(used_, 0)));
    const size_t kept = buffer_.size();
    buffer_.resize(kept + kBytesAtOnce);
    file_.read(reinterpret_cast<char*>(&buffer_[kept]), kBytesAtOnce);
    buffer_.resize(kept + static_cast<size_t>(file_.gcount()));
  }
  return std::span(buffer_).subspan(used_);
}

std::optional<LogReader::Entry> LogReader::next() {
  for (auto bytes = unread(); !bytes.empty(); bytes = unread()) {
    const Framing entry = entry_at(bytes);
    if (is_in_step_ && entry.kind == Framing::kIncomplete) {
      summary_.is_cut_short = true;
      break;
    }
    // An unknown message's length is believed only where an entry should be, and if one follows.
    is_in_step_ = entry.kind == Framing::kSound ||
                  (is_in_step_ && entry.kind == Framing::kUnknownMessage &&
                   entry_at(bytes.subspan(entry.size)).kind != Framing::kNoise);
    used_ += is_in_step_ ? entry.size : 1;
    if (!is_in_step_) {
      ++summary_.damaged_bytes;
      continue;
    }
    const auto rest = bytes.subspan(entry.size);
    advance_to(stamp_of(bytes), rest.size() >= kStampBytes && rest[0] == 0
                                    ? std::optional(stamp_of(rest))
                                    : std::nullopt);
    if (entry.kind != Framing::kSound) continue;
    const Packet packet = decode(bytes.subspan(kStampBytes));
    settle_pause(packet);
    return Entry{summary_.length, packet};
  }
  return std::nullopt;
}

void LogReader::advance_to(UtcTime stamp, std::optional<UtcTime> next_stamp) {
  if (!summary_.start) summary_.start = last_stamp_ = stamp;
  // No checksum covers a stamp, so one that is not between its neighbours is damage.
  if (next_stamp && *next_stamp > last_stamp_ - kStampDisorder &&
      (stamp < last_stamp_ - kStampDisorder || stamp > *next_stamp + kStampDisorder)) {
    return;
  }
  const Span gap = stamp - std::exchange(last_stamp_, stamp);
  if (gap > kShortestPause) {
    pause_ = std::min<Span>(pause_ + gap, kLongestPause);
  } else if (gap > -kStampDisorder) {
    summary_.length += gap;
    if (pause_ == 0s) summary_.start = stamp - summary_.length;
  }
}

// If the autopilot's clock has run straight on, no time has passed.
void LogReader::settle_pause(const Packet& packet) {
  if (uptime_ && packet.sender != uptime_->sender && summary_.length - uptime_->time < 5s) return;
  const std::optional<Report> report = read_report(packet);
  if (!report || !report->boot_time) return;
  if (const Span pause = std::exchange(pause_, 0s); pause > 0s) {
    const bool is_comparable = uptime_ && packet.sender == uptime_->sender;
    const Span step = is_comparable ? *report->boot_time - uptime_->boot_time : Span::max();
    if (abs(step) < 5s) {
      summary_.length = std::max(summary_.length, uptime_->time + step);
    } else if (pause < (uptime_ ? kLongestPause : 1h)) {
      summary_.length = std::min<Span>(summary_.length + pause, kLongestLog);
    }
  }
  uptime_ = {packet.sender, *report->boot_time, summary_.length};
}

}  // namespace tpu::mavlink
