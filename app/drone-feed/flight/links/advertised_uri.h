#pragma once

#include <optional>
#include <string>

#include "app/drone-feed/base/status.h"

namespace tpu::feed {

inline constexpr const char* kStreamPath = "/feed";

std::string stream_url(const Endpoint& server);

/// A URI that a ground station can open as it stands, or "" if there is none. `peer` is who is
/// asking, which a serial link does not tell.
std::string advertised_uri(const Status& status, const std::optional<Endpoint>& peer);

}  // namespace tpu::feed
