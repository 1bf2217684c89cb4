#include "driver/usb/libusb_connection.h"

#include <algorithm>

#include "driver/usb/windows_hub.h"
#include "tpuinfer/error.h"

namespace tpu::usb {
namespace {

using namespace std::chrono_literals;

constexpr auto kReapLimit = 500ms;

Status status_of(libusb_transfer_status status) {
  switch (status) {
    case LIBUSB_TRANSFER_COMPLETED:
      return Status::kOk;
    case LIBUSB_TRANSFER_CANCELLED:
      return Status::kCancelled;
    case LIBUSB_TRANSFER_STALL:
      return Status::kStall;
    case LIBUSB_TRANSFER_OVERFLOW:
      return Status::kOverflow;
    case LIBUSB_TRANSFER_NO_DEVICE:
      return Status::kGone;
    default:
      return Status::kFailed;
  }
}

}  // namespace

LibusbConnection::LibusbConnection(Context context, Handle handle, DeviceInfo info)
    : context_(std::move(context)), handle_(std::move(handle)), info_(std::move(info)) {
  unreported_.reserve(transfers_.size());
  for (Transfer& transfer : transfers_) {
    transfer.raw.reset(libusb_alloc_transfer(0));
    if (!transfer.raw) throw std::bad_alloc();
    transfer.owner = this;
  }
}

LibusbConnection::~LibusbConnection() {
  for (int id = 0; id < kTransfers; ++id) LibusbConnection::cancel(id);
  const auto deadline = std::chrono::steady_clock::now() + kReapLimit;
  while (std::ranges::any_of(transfers_, &Transfer::in_flight) &&
         std::chrono::steady_clock::now() < deadline)
    handle_events(50ms);
  if (!direct_memory_.empty())
    libusb_dev_mem_free(handle_.get(), direct_memory_.data(), direct_memory_.size());
  libusb_release_interface(handle_.get(), kInterface);
}

size_t LibusbConnection::control(const ControlSetup& setup, std::span<uint8_t> data,
                                 std::chrono::milliseconds limit) {
  const int moved = libusb_control_transfer(
      handle_.get(), setup.type, setup.request, setup.value, setup.index, data.data(),
      static_cast<uint16_t>(data.size()), static_cast<unsigned>(limit.count()));
  if (moved == LIBUSB_ERROR_NO_DEVICE) fail(ErrorCode::kDeviceFault, "it left the bus");
  if (moved < 0)
    fail(ErrorCode::kDeviceFault, "a control transfer failed (", libusb_error_name(moved), ")");
  return static_cast<size_t>(moved);
}

bool LibusbConnection::reset() {
  const bool stayed = libusb_reset_device(handle_.get()) == LIBUSB_SUCCESS;
#ifdef _WIN32
  if (stayed && cycle_port(info_)) return false;
#endif
  return stayed;
}

void LibusbConnection::clear_halt(uint8_t endpoint) { libusb_clear_halt(handle_.get(), endpoint); }

std::span<uint8_t> LibusbConnection::direct_memory(size_t bytes) {
  if (uint8_t* memory = libusb_dev_mem_alloc(handle_.get(), bytes))
    direct_memory_ = {memory, bytes};
  return direct_memory_;
}

Status LibusbConnection::submit(int id, uint8_t endpoint, std::span<uint8_t> data) {
  Transfer& transfer = transfers_[id];
  libusb_fill_bulk_transfer(transfer.raw.get(), handle_.get(), endpoint, data.data(),
                            static_cast<int>(data.size()), on_ended, &transfer, 0);
  const int result = libusb_submit_transfer(transfer.raw.get());
  transfer.in_flight = result == LIBUSB_SUCCESS;
  if (transfer.in_flight) return Status::kOk;
  return result == LIBUSB_ERROR_NO_DEVICE ? Status::kGone : Status::kFailed;
}

void LibusbConnection::cancel(int id) {
  if (transfers_[id].in_flight) libusb_cancel_transfer(transfers_[id].raw.get());
}

void LibusbConnection::poll(Listener& listener, std::chrono::microseconds limit) {
  if (!unreported_.empty()) {
    for (const Transfer* transfer : unreported_) report(*transfer, listener);
    unreported_.clear();
    return;
  }
  listener_ = &listener;
  handle_events(limit);
  listener_ = nullptr;
}

void LibusbConnection::interrupt() { libusb_interrupt_event_handler(context_.get()); }

void LibusbConnection::on_ended(libusb_transfer* raw) {
  Transfer& transfer = *static_cast<Transfer*>(raw->user_data);
  LibusbConnection& self = *transfer.owner;
  transfer.in_flight = false;
  if (self.listener_)
    self.report(transfer, *self.listener_);
  else
    self.unreported_.push_back(&transfer);
}

void LibusbConnection::report(const Transfer& transfer, Listener& listener) {
  listener.transfer_ended(static_cast<int>(&transfer - transfers_.data()),
                          status_of(transfer.raw->status),
                          static_cast<size_t>(transfer.raw->actual_length));
}

void LibusbConnection::handle_events(std::chrono::microseconds limit) {
  timeval wait{};
  wait.tv_sec = static_cast<decltype(wait.tv_sec)>(limit / 1s);
  wait.tv_usec = static_cast<decltype(wait.tv_usec)>((limit % 1s).count());
  libusb_handle_events_timeout_completed(context_.get(), &wait, nullptr);
}

}  // namespace tpu::usb
