#include "driver/chip/pump.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace tpu::chip {
namespace {

using Kind = Hint::Kind;

/// Google's runtime keeps USB 2.0 to short packets, to work around an unpublished bug.
constexpr size_t kShortChunk = 256, kFullChunk = 1024;
constexpr size_t kLongRead = 16 * 1024;

const char* describe(usb::Status status) {
  switch (status) {
    case usb::Status::kGone:
      return "it left the bus";
    case usb::Status::kStall:
      return "an endpoint stalled";
    case usb::Status::kOverflow:
      return "it sent more than was asked for";
    default:
      return "a transfer failed";
  }
}

}  // namespace

Pump::Pump(usb::Connection& connection, bool large_chunks)
    : connection_(connection),
      packet_bytes_(packet_bytes(connection.info().speed)),
      chunk_bytes_(connection.info().speed == usb::Speed::kHigh && !large_chunks ? kShortChunk
                                                                                 : kFullChunk),
      read_bytes_(chunk_bytes_ < packet_bytes_ ? packet_bytes_ : kLongRead),
      read_buffers_(kReads * read_bytes_) {}

void Pump::listen() {
  submit(kEvent, kEventsIn, event_);
  listen_for_alarms();
  post_reads();
}

void Pump::listen_for_alarms() { submit(kAlarm, kAlarmsIn, alarm_); }

uint32_t Pump::take_alarms() { return std::exchange(alarms_, 0); }

void Pump::start(const Executable& executable, const Buffers& buffers) {
  hints_ = executable.hints;
  buffers_ = &buffers;
  write_hint_ = 0;
  events_due_ = static_cast<int>(std::ranges::count(hints_, Kind::kInterrupt, &Hint::kind));
  seek_read_hint(0);
  post_reads();
  submit_writes();
}

bool Pump::finished() const {
  return write_hint_ == hints_.size() && writes_in_flight_ == 0 && read_hint_ == hints_.size() &&
         events_due_ == 0;
}

void Pump::forget_run() {
  hints_ = {};
  write_hint_ = read_hint_ = 0;
}

void Pump::cancel() {
  set_fault("it was closed");
  for (int id = 0; id <= kAlarm; ++id)
    if (asked_[id] > 0) connection_.cancel(id);
}

void Pump::submit(int id, uint8_t endpoint, std::span<uint8_t> data) {
  if (fault_) return;
  const usb::Status status = connection_.submit(id, endpoint, data);
  if (status != usb::Status::kOk) return set_fault(describe(status));
  asked_[id] = data.size();
  ++in_flight_;
}

void Pump::transfer_ended(int id, usb::Status status, size_t moved) noexcept {
  const size_t asked = std::exchange(asked_[id], 0);
  --in_flight_;
  if (status != usb::Status::kOk) set_fault(describe(status));
  if (id >= kFirstWrite && moved != asked) set_fault("a transfer was cut short");
  if (fault_) return;

  if (moved > 0 && id != kAlarm) ++progress_;
  if (id < kReads) {
    --reads_in_flight_;
    bytes_asked_ -= asked;
    take_output(read_buffer(id).first(moved));
    post_reads();
  } else if (id < kEvent) {
    --writes_in_flight_;
  } else if (id == kEvent) {
    const uint8_t tag = event_[kEventTagAt] & kEventTagMask;
    if (tag >= kFirstInterruptTag && tag <= kLastInterruptTag && events_due_ > 0) --events_due_;
    submit(kEvent, kEventsIn, event_);
  } else {
    alarms_ = std::bit_cast<uint32_t>(alarm_);
    if (alarms_ == 0) listen_for_alarms();
  }
  submit_writes();
}

// A write that is submitted while earlier output is incomplete can take the chip's one data path
// and deadlock the read, so writes never pass `read_hint_`.
void Pump::submit_writes() {
  while (write_hint_ < read_hint_ && writes_in_flight_ < kWrites && !fault_) {
    const Hint& hint = hints_[write_hint_];
    if (hint.kind == Kind::kFence && writes_in_flight_ > 0) return;
    if (hint.writes())
      submit_next_piece(hint);
    else
      ++write_hint_;
  }
}

void Pump::submit_next_piece(const Hint& hint) {
  const int place = std::exchange(next_write_, (next_write_ + 1) % kWrites);
  ++writes_in_flight_;
  if (!std::exchange(header_sent_, true)) {
    headers_[place] = frame_header(hint);
    return submit(kFirstWrite + place, kDataOut, headers_[place]);
  }
  const ByteView piece =
      payload(hint).subspan(written_, std::min(kPieceBytes, hint.size - written_));
  // Transports take one kind of buffer for both directions, and only read this one.
  submit(kFirstWrite + place, kDataOut, {const_cast<uint8_t*>(piece.data()), piece.size()});
  if ((written_ += piece.size()) < hint.size) return;
  written_ = 0;
  header_sent_ = false;
  ++write_hint_;
}

ByteView Pump::payload(const Hint& hint) const {
  if (hint.kind == Kind::kInput)
    return buffers_->inputs[hint.index].subspan(hint.offset, hint.size);
  if (hint.kind == Kind::kScratchToChip) return buffers_->scratch.subspan(hint.offset, hint.size);
  return hint.data;
}

void Pump::post_reads() {
  while (reads_in_flight_ < kReads && !fault_) {
    const size_t bytes = next_read_bytes();
    if (bytes == 0) return;
    const int id = std::exchange(next_read_, (next_read_ + 1) % kReads);
    ++reads_in_flight_;
    bytes_asked_ += bytes;
    submit(id, kDataIn, read_buffer(id).first(bytes));
  }
}

// A read of one packet ends with any packet, so it can always be posted. A longer one ends only
// when it is full or at a short packet: it must not ask for what the chip sends after the next
// write.
size_t Pump::next_read_bytes() const {
  if (read_bytes_ == packet_bytes_) return read_bytes_;
  uint64_t coming = 0;
  for (size_t at = read_hint_; at < hints_.size() && !hints_[at].writes(); ++at)
    coming += hints_[at].size;
  if (coming <= read_ + bytes_asked_) return 0;
  const auto bytes =
      static_cast<size_t>(std::min<uint64_t>(coming - read_ - bytes_asked_, read_bytes_));
  return (bytes + packet_bytes_ - 1) & ~(packet_bytes_ - 1);
}

// The endpoint is one stream of bytes, whose packets need not line up with the hints.
void Pump::take_output(ByteView bytes) {
  while (!bytes.empty()) {
    if (read_hint_ == hints_.size()) return set_fault("it sent output that nothing expects");
    const Hint& hint = hints_[read_hint_];
    const std::span<uint8_t> buffer =
        hint.kind == Kind::kOutput ? buffers_->outputs[hint.index] : buffers_->scratch;
    const size_t size = std::min<size_t>(bytes.size(), hint.size - read_);
    std::memcpy(&buffer[hint.offset + read_], bytes.data(), size);
    bytes = bytes.subspan(size);
    if ((read_ += size) == hint.size) seek_read_hint(read_hint_ + 1);
  }
}

void Pump::seek_read_hint(size_t from) {
  read_ = 0;
  read_hint_ = from;
  while (read_hint_ < hints_.size() && !hints_[read_hint_].reads()) ++read_hint_;
}

}  // namespace tpu::chip
