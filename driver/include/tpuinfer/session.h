#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tpuinfer/error.h"
#include "tpuinfer/model.h"
#include "tpuinfer/outputs.h"
#include "tpuinfer/transport.h"

namespace tpu {

enum class Backend {
  kAuto,  // a compiled model on USB; a plain one on the CPU, with a warning
  kUsb,
  kCpu,
  kSim,  // the whole driver, against a simulated Coral
};
enum class ClockRate { kLow, kMedium, kHigh, kMax };
enum class Kernels {
  kFast,       // XNNPACK where it was found; may differ from the reference in rounding
  kReference,  // equal to TensorFlow Lite's reference kernels
};
enum class DeviceState {
  kNone,     // the CPU backend
  kWaiting,  // no usable Coral yet
  kReady,
  kRecovering,  // it failed, and is being reopened
};

/// Each as the user writes it: "usb", "high", "fast", "ready".
std::string_view to_string(Backend backend);
std::string_view to_string(ClockRate clock);
std::string_view to_string(Kernels kernels);
std::string_view to_string(DeviceState state);

struct SessionOptions {
  Backend backend = Backend::kAuto;
  Kernels kernels = Kernels::kFast;
  /// Where kUsb finds Corals; usually usb::libusb_bus().
  std::shared_ptr<usb::Bus> bus;
  /// "usb" (the first free one), "usb:N", or a port path such as "usb:1-1.2".
  std::string device = "usb";
  ClockRate clock = ClockRate::kHigh;
  /// Gives the firmware image or throws Error. Called, on the device's thread, only for a real
  /// Coral in its boot loader.
  std::function<Bytes()> firmware;
  /// What kCpu and kSim run for a compiled model. Unset: the file at plain_twin_path().
  ModelPtr plain_twin;
  /// True: the session starts at once, with or without a Coral, and takes one when it appears.
  /// False: the constructor waits for the Coral to open, and throws if it cannot.
  bool wait_for_device = false;
  /// Powers the die's sensor. A hot chip is then given less work.
  bool read_temperature = false;
  /// On USB 2.0, has the Coral send 1024-byte chunks in place of 256-byte ones, which takes a
  /// fraction of the transfers. Google's runtime avoids this, for a bug that it does not describe.
  bool large_chunks = false;
  /// A Coral is given up on after this much silence, plus what the link and the model's measured
  /// pauses account for. A model's first run, with nothing measured, gets 15 times as much.
  std::chrono::milliseconds patience{400};
  /// One being filled or waiting, one on the wire, one being decoded.
  int slots = 3;
  /// Called on any of the session's threads, the device's included; it must not block or call
  /// the session. Never called once the session is destroyed.
  std::function<void(const std::string&)> on_warning;
};

struct SessionStats {
  DeviceState state = DeviceState::kNone;  // of several devices, the worst
  std::string port;
  usb::Speed speed = usb::Speed::kUnknown;
  std::string problem;  // why the state is not kReady
  uint64_t inferences = 0;
  uint64_t caching_runs = 0;
  uint64_t faults = 0;
  uint64_t recoveries = 0;
  std::optional<float> temperature_c;
};

class SessionCore;
struct SlotState;

/// The buffers of one inference, on loan from a session, which must outlive it. Destroying it
/// gives them back.
class Slot final : public Outputs {
 public:
  Slot(Slot&& other) noexcept;
  Slot& operator=(Slot&& other) noexcept;
  ~Slot() override;

  /// The transfer buffer of the graph's input, to fill in place: see Session::input_is_flipped.
  std::span<uint8_t> input(size_t position);
  /// Copies an ordinary tensor in. Throws Error if its size is wrong.
  void set_input(size_t position, ByteView tensor);
  /// Below Session::slot_count(): a key for whatever the caller keeps beside a slot.
  size_t index() const;

  /// Why a collected slot has no outputs, or null. After a device's fault the session goes on.
  const Error* error() const;
  /// Time on the chip and its link, plus the host's operators so far; waiting is not counted.
  std::chrono::nanoseconds busy_time() const;
  /// These are for the collecting thread, and their views last until its next collect().
  ByteView output(size_t position);
  ByteView tensor(int index) override;
  std::optional<RawOutput> raw(int index) override;

 private:
  friend class Session;
  Slot(SessionCore* core, SlotState* state) : core_(core), state_(state) {}

  SessionCore* core_;
  SlotState* state_;
};

/// Runs one model, across Corals and the host. One thread acquires, fills and submits slots; one
/// thread, which may be the same, collects them. Nothing is allocated for an inference.
class Session {
 public:
  /// Throws Error for a model that cannot run, and see SessionOptions::wait_for_device.
  Session(const ModelPtr& model, const SessionOptions& options);
  ~Session();

  /// The model that runs, whose tensor indices Slot takes: the plain twin on kCpu, and the
  /// simulator's own package when kSim was given a plain model.
  const Model& model() const;
  /// Never kAuto.
  Backend backend() const;
  size_t slot_count() const;
  /// True if Slot::input wants the top bit of each element inverted, as the chip takes signed
  /// types: an int8 value v is then the byte v + 128.
  bool input_is_flipped(size_t position) const;

  /// A free slot, or nothing. Never blocks.
  std::optional<Slot> try_acquire();
  /// Never blocks. While no device is ready, the slot comes back at once with an error.
  void submit(Slot slot);
  /// The oldest submitted slot, once it is done; nothing after `limit` or on interrupt(). The
  /// host's operators run in here, on the caller's thread.
  std::optional<Slot> collect(std::chrono::milliseconds limit);
  /// Ends the current collect(), or else the next. Any thread may call it.
  void interrupt();
  /// Whether a slot that is submitted now has a device to run on. Cheap enough for every frame.
  bool ready() const;
  /// Submitted slots that have not finished. Cheap enough for every frame.
  size_t in_flight() const;

  /// Runs one filled slot to its end, with no other in flight. After a device's fault it waits
  /// for the recovery and tries again; if that fails too it throws Error. It also does, with
  /// kCancelled, soon after another thread sets `cancel`.
  Slot run(Slot slot, const std::atomic<bool>* cancel = nullptr);
  /// The same from ordinary tensors, one for each input.
  Slot run(std::span<const ByteView> inputs);

  SessionStats stats() const;

 private:
  std::unique_ptr<SessionCore> core_;
};

}  // namespace tpu
