#pragma once

#include <libusb.h>

#include <array>
#include <memory>

#include "tpuinfer/transport.h"

namespace tpu::usb {

template <auto kRelease>
struct Releaser {
  template <class T>
  void operator()(T* resource) const {
    kRelease(resource);
  }
};

using Context = std::unique_ptr<libusb_context, Releaser<libusb_exit>>;
using Handle = std::unique_ptr<libusb_device_handle, Releaser<libusb_close>>;

inline constexpr int kInterface = 0;

/// It has a context to itself, so each device's thread handles only its own events.
class LibusbConnection final : public Connection {
 public:
  /// The handle has claimed the interface.
  LibusbConnection(Context context, Handle handle, DeviceInfo info);
  ~LibusbConnection() override;

  DeviceInfo info() const override { return info_; }
  size_t control(const ControlSetup& setup, std::span<uint8_t> data,
                 std::chrono::milliseconds limit) override;
  bool reset() override;
  void clear_halt(uint8_t endpoint) override;
  int max_transfers() const override { return kTransfers; }
  std::span<uint8_t> direct_memory(size_t bytes) override;
  Status submit(int id, uint8_t endpoint, std::span<uint8_t> data) override;
  void cancel(int id) override;
  void poll(Listener& listener, std::chrono::microseconds limit) override;
  void interrupt() override;

 private:
  static constexpr int kTransfers = 272;

  struct Transfer {
    std::unique_ptr<libusb_transfer, Releaser<libusb_free_transfer>> raw;
    LibusbConnection* owner = nullptr;
    bool in_flight = false;
  };

  static void LIBUSB_CALL on_ended(libusb_transfer* raw);
  void report(const Transfer& transfer, Listener& listener);
  void handle_events(std::chrono::microseconds limit);

  Context context_;
  std::array<Transfer, kTransfers> transfers_;
  Handle handle_;
  DeviceInfo info_;
  std::span<uint8_t> direct_memory_;
  Listener* listener_ = nullptr;  // set during poll()
  /// libusb also handles events inside a control transfer; those wait here for the next poll().
  std::vector<const Transfer*> unreported_;
};

}  // namespace tpu::usb
