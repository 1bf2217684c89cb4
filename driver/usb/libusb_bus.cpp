#include "tpuinfer/libusb_bus.h"

#include <algorithm>
#include <optional>

#include "driver/usb/libusb_connection.h"
#include "tpuinfer/error.h"

namespace tpu::usb {
namespace {

std::optional<Identity> identity_of(libusb_device* device) {
  libusb_device_descriptor descriptor{};
  if (libusb_get_device_descriptor(device, &descriptor) != LIBUSB_SUCCESS) return std::nullopt;
  if (descriptor.idVendor == 0x1a6e && descriptor.idProduct == 0x089a) return Identity::kBootLoader;
  if (descriptor.idVendor == 0x18d1 && descriptor.idProduct == 0x9302) return Identity::kRuntime;
  return std::nullopt;
}

std::string port_of(libusb_device* device) {
  std::array<uint8_t, 7> path{};
  const int depth = libusb_get_port_numbers(device, path.data(), static_cast<int>(path.size()));
  std::string port = std::to_string(libusb_get_bus_number(device));
  for (int level = 0; level < depth; ++level)
    port.append(level == 0 ? "-" : ".").append(std::to_string(path[level]));
  return port;
}

Speed speed_of(libusb_device* device) {
  const int speed = libusb_get_device_speed(device);
  if (speed >= LIBUSB_SPEED_SUPER) return Speed::kSuper;
  if (speed == LIBUSB_SPEED_HIGH) return Speed::kHigh;
  if (speed == LIBUSB_SPEED_FULL) return Speed::kFull;
  return speed == LIBUSB_SPEED_LOW ? Speed::kLow : Speed::kUnknown;
}

/// An open context hears of new devices only through udevd. A new one always sees them.
Context new_context() {
  libusb_context* context = nullptr;
  return Context(libusb_init(&context) == LIBUSB_SUCCESS ? context : nullptr);
}

class CoralList {
 public:
  struct Entry {
    libusb_device* device;
    DeviceInfo info;
  };

  /// A machine with no USB at all gives no context, and has no Corals.
  explicit CoralList(const Context& context) {
    const ssize_t count = context ? libusb_get_device_list(context.get(), &devices_) : 0;
    for (ssize_t index = 0; index < count; ++index)
      if (libusb_device* device = devices_[index]; const auto identity = identity_of(device))
        entries_.push_back({device, {port_of(device), *identity, speed_of(device)}});
  }
  CoralList(const CoralList&) = delete;
  CoralList& operator=(const CoralList&) = delete;
  ~CoralList() {
    if (devices_) libusb_free_device_list(devices_, 1);
  }

  const std::vector<Entry>& entries() const { return entries_; }

 private:
  libusb_device** devices_ = nullptr;
  std::vector<Entry> entries_;
};

void check_access(int result, const std::string& port) {
  if (result == LIBUSB_SUCCESS) return;
  if (result == LIBUSB_ERROR_ACCESS)
    fail(ErrorCode::kDeviceDenied, "access to the Coral at usb:", port,
         " is denied; install tpuinfer's udev rule, add this user to the group plugdev, and plug "
         "the Coral in again");
  if (result == LIBUSB_ERROR_BUSY)
    fail(ErrorCode::kDeviceBusy, "the Coral at usb:", port,
         " is busy: another program has it; stop that program, or choose another device");
  if (result == LIBUSB_ERROR_NO_DEVICE || result == LIBUSB_ERROR_NOT_FOUND)
    fail(ErrorCode::kDeviceAbsent, "there is no Coral at usb:", port,
         "; plug it in, and see `tpuctl list`");
  fail(ErrorCode::kDeviceFault, "cannot open the Coral at usb:", port, " (",
       libusb_error_name(result), "); check its power and cable");
}

class LibusbBus final : public Bus {
 public:
  std::vector<DeviceInfo> list() override {
    const Context context = new_context();
    const CoralList corals(context);
    std::vector<DeviceInfo> found;
    for (const CoralList::Entry& entry : corals.entries()) found.push_back(entry.info);
    std::ranges::sort(found, {}, &DeviceInfo::port);
    return found;
  }

  std::unique_ptr<Connection> open(const std::string& port) override {
    Context context = new_context();
    auto [handle, info] = claim(context, port);
    return std::make_unique<LibusbConnection>(std::move(context), std::move(handle),
                                              std::move(info));
  }

 private:
  static std::pair<Handle, DeviceInfo> claim(const Context& context, const std::string& port) {
    const CoralList corals(context);
    const auto entry = std::ranges::find(corals.entries(), port,
                                         [](const auto& coral) { return coral.info.port; });
    libusb_device_handle* opened = nullptr;
    check_access(entry == corals.entries().end() ? LIBUSB_ERROR_NO_DEVICE
                                                 : libusb_open(entry->device, &opened),
                 port);
    Handle handle(opened);
    check_access(libusb_claim_interface(opened, kInterface), port);
    return {std::move(handle), entry->info};
  }
};

}  // namespace

std::shared_ptr<Bus> libusb_bus() {
  static const auto bus = std::make_shared<LibusbBus>();
  return bus;
}

}  // namespace tpu::usb
