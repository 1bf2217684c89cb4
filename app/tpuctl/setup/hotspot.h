// The Wi-Fi network that the aircraft makes, as a connection of NetworkManager's.
#pragma once

#include <string>

namespace tpu::ctl {

/// NetworkManager's own choice for a shared connection, at which the profiles listen.
inline constexpr const char* kHotspotAddress = "10.42.0.1";

struct Hotspot {
  std::string name, password;

  static Hotspot in_keyfile(std::string_view keyfile);
  std::string keyfile() const;
  /// Lines of block characters, from which a phone's camera joins it. Empty if it is too long.
  std::string qr_code(bool sets_colours) const;
};

/// From the system's randomness, with no characters that look alike.
std::string random_word(size_t length);

}  // namespace tpu::ctl
