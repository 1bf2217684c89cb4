#pragma once

#include <array>
#include <span>
#include <vector>

#include "driver/chip/usb_protocol.h"
#include "driver/model/package.h"

namespace tpu::chip {

/// What a run reads and writes: a padded buffer for each layer.
struct Buffers {
  std::vector<std::span<uint8_t>> inputs, outputs;
  std::span<uint8_t> scratch;
};

/// Moves an executable's bytes. All of its transfers are asynchronous, and each completion submits
/// whatever may follow it. It must outlive the transfers, which the connection reaps.
class Pump final : public usb::Listener {
 public:
  /// The largest transfer; a multiple of every packet size.
  static constexpr size_t kPieceBytes = 512 * 1024;

  Pump(usb::Connection& connection, bool large_chunks);

  /// What the chip must be told to cut its output into.
  size_t output_chunk_bytes() const { return chunk_bytes_; }
  /// Posts the reads that stay posted.
  void listen();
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
  /// The alarm word, or 0. Once it is handled, call listen_for_alarms().
  uint32_t take_alarms();
  void listen_for_alarms();

  void transfer_ended(int id, usb::Status status, size_t moved) noexcept override;

 private:
  static constexpr int kReads = 32, kWrites = 8;
  static constexpr int kFirstWrite = kReads, kEvent = kFirstWrite + kWrites, kAlarm = kEvent + 1;
  static_assert(kAlarm < usb::kMaxTransfers);

  void submit(int id, uint8_t endpoint, std::span<uint8_t> data);
  void set_fault(const char* what) { fault_ = fault_ ? fault_ : what; }

  void submit_writes();
  void submit_next_piece(const Hint& hint);
  ByteView payload(const Hint& hint) const;

  void post_reads();
  size_t next_read_bytes() const;
  void take_output(ByteView bytes);
  void seek_read_hint(size_t from);
  std::span<uint8_t> read_buffer(int id) {
    return std::span(read_buffers_).subspan(id * read_bytes_, read_bytes_);
  }

  usb::Connection& connection_;
  const size_t packet_bytes_, chunk_bytes_;
  /// The most that one read asks for.
  const size_t read_bytes_;
  Bytes read_buffers_;
  std::array<FrameHeader, kWrites> headers_{};
  std::array<uint8_t, kEventBytes> event_{};
  std::array<uint8_t, kAlarmBytes> alarm_{};
  std::array<size_t, kAlarm + 1> asked_{};  // by transfer; 0 unless it is in flight

  std::span<const Hint> hints_;
  const Buffers* buffers_ = nullptr;
  size_t write_hint_ = 0, written_ = 0;  // the next to submit, and how much of it is
  bool header_sent_ = false;
  size_t read_hint_ = 0, read_ = 0;  // the first that is incomplete, and how much of it is in
  int events_due_ = 0;

  // Transfers on one endpoint end in order, so their numbers are used as rings.
  int next_read_ = 0, reads_in_flight_ = 0, next_write_ = 0, writes_in_flight_ = 0, in_flight_ = 0;
  size_t bytes_asked_ = 0;  // by the reads in flight
  uint64_t progress_ = 0;
  uint32_t alarms_ = 0;
  const char* fault_ = nullptr;
};

}  // namespace tpu::chip
