#include "tests/rigs/kernel/descriptors.h"

#include <algorithm>

#include "driver/chip/usb_protocol.h"

namespace tpu::rig {
namespace {

using usb::Identity;

struct Endpoint {
  uint8_t address, type;
  uint16_t packet;
  uint8_t interval;
};

struct Personality {
  uint16_t vendor, product;
  uint8_t interface_class, subclass, protocol;
  std::vector<Endpoint> endpoints;
};

Personality personality(Identity identity) {
  if (identity == Identity::kBootLoader) return {0x1a6e, 0x089a, 0xFE, 1, 2};
  Personality runtime{0x18d1, 0x9302, 0xFF, 0xFF, 0xFF};
  for (const uint8_t address : {0x01, 0x02, 0x03, 0x81, 0x82})
    runtime.endpoints.push_back({address, usb_redir_type_bulk, 512, 0});
  runtime.endpoints.push_back({chip::kAlarmsIn, usb_redir_type_interrupt, 64, 1});
  return runtime;
}

uint8_t low(size_t value) { return static_cast<uint8_t>(value); }
uint8_t high(size_t value) { return static_cast<uint8_t>(value >> 8); }

}  // namespace

Bytes descriptor(Identity identity, uint8_t type) {
  constexpr uint8_t kDevice = 1, kConfiguration = 2, kInterface = 4, kEndpoint = 5, kDfu = 0x21;
  const Personality self = personality(identity);
  if (type == kDevice)
    return {18,
            kDevice,
            0,
            2,
            0,
            0,
            0,
            64,
            low(self.vendor),
            high(self.vendor),
            low(self.product),
            high(self.product),
            0,
            1,
            0,
            0,
            0,
            1};
  if (type != kConfiguration) return {};

  Bytes bytes;
  const auto add = [&](const Bytes& part) { std::ranges::copy(part, std::back_inserter(bytes)); };
  add({9, kConfiguration, 0, 0, 1, 1, 0, 0xC0, 48});
  add({9, kInterface, 0, 0, low(self.endpoints.size()), self.interface_class, self.subclass,
       self.protocol, 0});
  if (identity == Identity::kBootLoader)
    add({9, kDfu, 7, 0xFF, 0, low(chip::dfu::kBlockBytes), high(chip::dfu::kBlockBytes), 0x10, 1});
  for (const Endpoint& end : self.endpoints)
    add({7, kEndpoint, end.address, end.type, low(end.packet), high(end.packet), end.interval});
  bytes[2] = low(bytes.size());
  return bytes;
}

usb_redir_device_connect_header device_info(Identity identity) {
  const Personality self = personality(identity);
  return {usb_redir_speed_high, 0, 0, 0, self.vendor, self.product, 0x0100};
}

usb_redir_interface_info_header interface_info(Identity identity) {
  const Personality self = personality(identity);
  return {1, {0}, {self.interface_class}, {self.subclass}, {self.protocol}};
}

usb_redir_ep_info_header endpoint_info(Identity identity) {
  usb_redir_ep_info_header info{};
  std::ranges::fill(info.type, usb_redir_type_invalid);
  std::vector<Endpoint> endpoints = personality(identity).endpoints;
  for (const uint8_t address : {0x00, 0x80})
    endpoints.push_back({address, usb_redir_type_control, 64, 0});
  for (const Endpoint& end : endpoints) {
    const int index = (end.address & 0x80) >> 3 | (end.address & 0x0F);
    info.type[index] = end.type;
    info.interval[index] = end.interval;
    info.max_packet_size[index] = end.packet;
  }
  return info;
}

}  // namespace tpu::rig
