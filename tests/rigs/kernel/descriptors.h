// What a Coral on a USB 2.0 link tells a kernel about itself. The boot loader's values beyond its
// ids, class and block size are not published, and are assumed.
#pragma once

#include <usbredirparser.h>

#include "tpuinfer/transport.h"

namespace tpu::rig {

/// For GET_DESCRIPTOR's type; empty if the device has none such.
Bytes descriptor(usb::Identity identity, uint8_t type);

usb_redir_device_connect_header device_info(usb::Identity identity);
usb_redir_interface_info_header interface_info(usb::Identity identity);
usb_redir_ep_info_header endpoint_info(usb::Identity identity);

}  // namespace tpu::rig
