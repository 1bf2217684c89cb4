#pragma once

#include "app/drone-feed/config/addresses.h"

namespace tpu::feed {

struct WebSettings : Access {
  std::optional<Endpoint> listen;
  std::string hosts;
  int max_viewers = 8;

  Keys keys();
};

// A browser sends the page's password, or needs none, whichever site makes the request. These two
// keep other sites out.

/// Whether a request's host, without its port, means this machine. A site could otherwise point a
/// name of its own here. `reached` is the address that was connected to; `others` has commas.
bool is_own_host(const std::string& host, const std::string& reached, const std::string& others);

/// Whether the headers Origin and Host name the same site.
bool is_own_origin(const std::string& origin, const std::string& host);

}  // namespace tpu::feed
