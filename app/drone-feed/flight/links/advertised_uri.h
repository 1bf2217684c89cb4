#pragma once

#include <optional>
#include <string>

#include "app/drone-feed/config/settings.h"

namespace tpu::feed {

inline constexpr const char* kStreamPath = "/feed";

std::string stream_url(const Endpoint& server);

/// A URI that a ground station can open as it stands, or "" if there is none. `rtsp` is where the
/// server listens, and `peer` who is asking, which a serial link does not tell.
std::string advertised_uri(const Settings& settings, const std::optional<Endpoint>& rtsp,
                           const std::optional<Endpoint>& peer);

}  // namespace tpu::feed
