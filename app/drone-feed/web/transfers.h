// Sends a reply's file or download, or the part of it that a browser still lacks.
#pragma once

#include "app/drone-feed/web/http.h"

namespace tpu::feed {

struct ByteRange {
  int64_t start = 0, end = 0;  // the end is not in it

  int64_t size() const { return end - start; }
};

/// What a Range header asks of that many bytes: an empty range if it lies beyond them, and nothing
/// unless the header names exactly one range.
std::optional<ByteRange> range_in(const std::string& header, int64_t size);
/// For the header ETag.
std::string entity_tag(const Reply& reply);
/// Waits for the disk and the browser, and gives up if either fails.
void send_part(GSocket* socket, const Reply& reply, ByteRange part) noexcept;

}  // namespace tpu::feed
