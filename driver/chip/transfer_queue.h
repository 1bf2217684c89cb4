#pragma once

#include <array>
#include <span>
#include <vector>

#include "driver/chip/host_system.h"
#include "driver/chip/usb_protocol.h"
#include "driver/model/package.h"

namespace tpu::chip {

/// What a run reads and writes: a padded buffer for each layer.
struct Buffers {
  std::vector<std::span<uint8_t>> inputs, outputs;
  std::span<uint8_t> scratch;
};

/// Moves an executable's bytes. All of its transfers are asynchronous, and each completion submits
/// whatever may follow it. A read is posted only for bytes that are due, so nothing is posted
/// between runs. It must outlive the transfers, which the connection reaps.
class TransferQueue final : public usb::Listener {
 public:
  /// The largest transfer; a multiple of every packet size.
  static constexpr size_t kPieceBytes = 512 * 1024;
  /// The fault when the chip sends output that no hint accounts for.
  static inline const char* const kSurplus = "it sent more than was asked for";

  TransferQueue(usb::Connection& connection, bool large_chunks);

  /// What the chip must be told to cut its output into.
  size_t output_chunk_bytes() const { return chunk_bytes_; }
  /// The arguments must outlive the run.
  void start(const Executable& executable, const Buffers& buffers);
  bool finished() const;
  /// After a finished run, so that stray output is a fault and touches no buffer.
  void forget_run();
  /// Cancels what is posted; idle() tells when all of it has come back.
  void cancel();
  bool idle() const { return in_flight_ == 0; }

  /// Grows whenever data moves.
  uint64_t progress() const { return progress_; }
  /// The first thing that went wrong, after which nothing more is submitted; or null.
  const char* fault() const { return fault_; }
  /// Whether all that the chip needs for its next output has been written.
  bool awaits_only_output() const { return writes_in_flight_ == 0 && reads_in_flight_ > 0; }
  /// Once output has begun to come: how much more of it the posted reads will take. Otherwise 0.
  size_t flowing_output_bytes() const { return read_ > 0 ? bytes_posted_ : 0; }
  /// The size of the write that is under way, or 0.
  size_t current_write_bytes() const {
    return asked_[(next_write_ + kWrites - writes_in_flight_) % kWrites];
  }

  void transfer_ended(int id, usb::Status status, size_t moved) noexcept override;

 private:
  /// On macOS, Google's runtime has one write pending at a time, and does not say why.
  static constexpr int kWrites = kHostSystem == HostSystem::kMacos ? 1 : 8;
  static constexpr int kLongReads = 32, kShortReads = 256;
  /// The transfers' numbers: the writes come first.
  static constexpr int kEvent = kWrites, kFirstRead = kEvent + 1;
  static_assert(kFirstRead + kLongReads <= usb::kMaxTransfers);

  void submit(int id, uint8_t endpoint, std::span<uint8_t> data);
  void set_fault(const char* what) { fault_ = fault_ ? fault_ : what; }

  void submit_writes();
  void submit_next_piece(const Hint& hint);
  ByteView payload(const Hint& hint) const;
  void submit_write(int id, ByteView bytes);

  void take_event(size_t bytes);
  void post_reads();
  void post_read(size_t wanted);
  void take_output(ByteView bytes);
  void seek_read_hint(size_t from);
  size_t most_brought_by(size_t asked) const { return short_reads_ ? chunk_bytes_ : asked; }
  std::span<uint8_t> read_buffer(int id) {
    return read_buffers_.subspan((id - kFirstRead) * read_bytes_, read_bytes_);
  }

  usb::Connection& connection_;
  const size_t packet_bytes_, chunk_bytes_;
  /// A chunk that is smaller than a packet ends the read that takes it.
  const bool short_reads_;
  const size_t read_bytes_;  // the most that one read asks for
  const int most_reads_;
  Bytes own_memory_;  // for reading, where the connection has no direct memory
  std::span<uint8_t> read_buffers_, write_buffer_;
  size_t write_buffer_used_ = 0;
  std::array<FrameHeader, kWrites> headers_{};
  std::array<uint8_t, kEventBytes> event_{};
  std::array<size_t, kFirstRead + kShortReads> asked_{};  // by transfer; 0 unless it is in flight

  std::span<const Hint> hints_;
  const Buffers* buffers_ = nullptr;
  size_t write_hint_ = 0, written_ = 0;  // the next to submit, and how much of it is
  bool header_sent_ = false;
  size_t read_hint_ = 0, read_ = 0;  // the first that is incomplete, and how much of it is in
  int events_due_ = 0;

  // Transfers on one endpoint end in order, so their numbers are used as rings.
  int next_read_ = 0, reads_in_flight_ = 0, next_write_ = 0, writes_in_flight_ = 0, in_flight_ = 0;
  size_t bytes_posted_ = 0;  // the most that the reads in flight will bring
  uint64_t progress_ = 0;
  const char* fault_ = nullptr;
};

}  // namespace tpu::chip
