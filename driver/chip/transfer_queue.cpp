#include "driver/chip/transfer_queue.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tpu::chip {
namespace {

using Kind = Hint::Kind;

/// Google's runtime keeps USB 2.0 to short packets, to work around an unpublished bug.
constexpr size_t kShortChunk = 256, kFullChunk = 1024;
constexpr size_t kLongRead = 16 * 1024;
/// Linux allows all programs 16 MB of this and of transfers under way.
constexpr size_t kDirectBytes = 1024 * 1024, kDirectAlignment = 64;

const char* describe(usb::Status status) {
  switch (status) {
    case usb::Status::kGone:
      return "it left the bus";
    case usb::Status::kStall:
      return "an endpoint stalled";
    case usb::Status::kOverflow:
      return TransferQueue::kSurplus;
    default:
      return "a transfer failed";
  }
}

}  // namespace

TransferQueue::TransferQueue(usb::Connection& connection, bool large_chunks)
    : connection_(connection),
      packet_bytes_(packet_bytes(connection.info().speed)),
      chunk_bytes_(connection.info().speed == usb::Speed::kHigh && !large_chunks ? kShortChunk
                                                                                 : kFullChunk),
      short_reads_(chunk_bytes_ < packet_bytes_),
      read_bytes_(short_reads_ ? packet_bytes_ : kLongRead),
      most_reads_(short_reads_ ? std::min(kShortReads, connection.max_transfers() - kFirstRead)
                  : connection.info().speed == usb::Speed::kHigh ? kLongReads / 2
                                                                 : kLongReads) {
  const size_t for_reads = most_reads_ * read_bytes_;
  // For any other memory, Linux clears a buffer of its own, copies, and flushes the cache. That
  // matters on the small boards, which have USB 2.0. The trial of large chunks proves this memory
  // too.
  std::span<uint8_t> memory;
  if (connection.info().speed == usb::Speed::kHigh && large_chunks)
    memory = connection.direct_memory(kDirectBytes);
  if (memory.empty()) memory = own_memory_ = Bytes(for_reads);
  read_buffers_ = memory.first(for_reads);
  write_buffer_ = memory.subspan(for_reads);
}

void TransferQueue::start(const Executable& executable, const Buffers& buffers) {
  hints_ = executable.hints;
  buffers_ = &buffers;
  write_hint_ = 0;
  events_due_ = static_cast<int>(std::ranges::count(hints_, Kind::kInterrupt, &Hint::kind));
  seek_read_hint(0);
  submit_writes();
  post_reads();
}

bool TransferQueue::finished() const {
  return write_hint_ == hints_.size() && writes_in_flight_ == 0 && read_hint_ == hints_.size() &&
         events_due_ == 0;
}

void TransferQueue::forget_run() {
  hints_ = {};
  write_hint_ = read_hint_ = 0;
}

void TransferQueue::cancel() {
  set_fault("it was closed");
  for (int id = 0; id < kFirstRead + most_reads_; ++id)
    if (asked_[id] > 0) connection_.cancel(id);
}

void TransferQueue::submit(int id, uint8_t endpoint, std::span<uint8_t> data) {
  if (fault_) return;
  const usb::Status status = connection_.submit(id, endpoint, data);
  if (status != usb::Status::kOk) return set_fault(describe(status));
  asked_[id] = data.size();
  ++in_flight_;
}

void TransferQueue::transfer_ended(int id, usb::Status status, size_t moved) noexcept {
  const size_t asked = std::exchange(asked_[id], 0);
  --in_flight_;
  if (status != usb::Status::kOk) set_fault(describe(status));
  if (fault_) return;

  if (moved > 0) ++progress_;
  if (id >= kFirstRead) {
    --reads_in_flight_;
    bytes_posted_ -= most_brought_by(asked);
    take_output(read_buffer(id).first(moved));
  } else if (id < kEvent) {
    --writes_in_flight_;
    if (moved != asked) set_fault("a write was cut short");
  } else {
    take_event(moved);
  }
  submit_writes();
  post_reads();
}

// An empty packet is no event.
void TransferQueue::take_event(size_t bytes) {
  if (bytes > 0 && bytes != kEventBytes) return set_fault("an event was cut short");
  const uint8_t tag = event_[kEventTagAt] & kEventTagMask;
  if (bytes > 0 && tag >= kFirstInterruptTag && tag <= kLastInterruptTag) --events_due_;
}

// A write that is submitted while earlier output is incomplete can take the chip's one data path
// and deadlock the read, so writes never pass `read_hint_`.
void TransferQueue::submit_writes() {
  while (write_hint_ < read_hint_ && writes_in_flight_ < kWrites && !fault_) {
    const Hint& hint = hints_[write_hint_];
    if (hint.kind == Kind::kFence && writes_in_flight_ > 0) return;
    if (hint.writes())
      submit_next_piece(hint);
    else
      ++write_hint_;
  }
}

void TransferQueue::submit_next_piece(const Hint& hint) {
  const int id = std::exchange(next_write_, (next_write_ + 1) % kWrites);
  if (writes_in_flight_++ == 0) write_buffer_used_ = 0;
  if (!std::exchange(header_sent_, true)) {
    headers_[id] = frame_header(hint);
    return submit_write(id, headers_[id]);
  }
  const ByteView piece =
      payload(hint).subspan(written_, std::min(kPieceBytes, hint.size - written_));
  submit_write(id, piece);
  if ((written_ += piece.size()) < hint.size) return;
  written_ = 0;
  header_sent_ = false;
  ++write_hint_;
}

void TransferQueue::submit_write(int id, ByteView bytes) {
  const size_t room = (bytes.size() + kDirectAlignment - 1) & ~(kDirectAlignment - 1);
  // Transports take one kind of buffer for both directions, and only read this one.
  std::span data(const_cast<uint8_t*>(bytes.data()), bytes.size());
  if (room <= write_buffer_.size() - write_buffer_used_) {
    data = write_buffer_.subspan(write_buffer_used_, bytes.size());
    std::memcpy(data.data(), bytes.data(), bytes.size());
    write_buffer_used_ += room;
  }
  submit(id, kDataOut, data);
}

ByteView TransferQueue::payload(const Hint& hint) const {
  if (hint.kind == Kind::kInput)
    return buffers_->inputs[hint.index].subspan(hint.offset, hint.size);
  if (hint.kind == Kind::kScratchToChip) return buffers_->scratch.subspan(hint.offset, hint.size);
  return hint.data;
}

// The host asks again and again for a read that has nothing yet, which takes bus time from the
// writes. So output is due only with the last write ahead of it, and the event with the last read.
// A long read ends only when it is full or at a short packet, so none may ask for what the chip
// sends after the next write. One that brings less than it might is made up for by another.
void TransferQueue::post_reads() {
  if (write_hint_ < read_hint_ || writes_in_flight_ > 1) return;
  uint64_t due = 0;
  size_t next_write = read_hint_;
  for (; next_write < hints_.size() && !hints_[next_write].writes(); ++next_write)
    due += hints_[next_write].size;
  due -= read_;
  while (bytes_posted_ < due && reads_in_flight_ < most_reads_ && !fault_)
    post_read(static_cast<size_t>(std::min<uint64_t>(due - bytes_posted_, read_bytes_)));
  const bool all_posted = next_write == hints_.size() && bytes_posted_ >= due;
  if (all_posted && events_due_ > 0 && asked_[kEvent] == 0) submit(kEvent, kEventsIn, event_);
}

void TransferQueue::post_read(size_t wanted) {
  const size_t bytes = (wanted + packet_bytes_ - 1) & ~(packet_bytes_ - 1);
  const int id = kFirstRead + next_read_;
  if (++next_read_ == most_reads_) next_read_ = 0;
  ++reads_in_flight_;
  bytes_posted_ += most_brought_by(bytes);
  submit(id, kDataIn, read_buffer(id).first(bytes));
}

// The endpoint is one stream of bytes, whose packets need not line up with the hints.
void TransferQueue::take_output(ByteView bytes) {
  while (!bytes.empty()) {
    if (read_hint_ == hints_.size()) return set_fault(kSurplus);
    const Hint& hint = hints_[read_hint_];
    const std::span<uint8_t> buffer =
        hint.kind == Kind::kOutput ? buffers_->outputs[hint.index] : buffers_->scratch;
    const size_t size = std::min<size_t>(bytes.size(), hint.size - read_);
    std::memcpy(&buffer[hint.offset + read_], bytes.data(), size);
    bytes = bytes.subspan(size);
    if ((read_ += size) == hint.size) seek_read_hint(read_hint_ + 1);
  }
}

void TransferQueue::seek_read_hint(size_t from) {
  read_ = 0;
  read_hint_ = from;
  while (read_hint_ < hints_.size() && !hints_[read_hint_].reads()) ++read_hint_;
}

}  // namespace tpu::chip
