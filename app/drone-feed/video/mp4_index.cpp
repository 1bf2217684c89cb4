#include "app/drone-feed/video/mp4_index.h"

#include <gst/gst.h>

#include <array>
#include <fstream>
#include <string_view>

namespace tpu::feed {

// The file is a row of boxes, each of which starts with its size and its type. The index is "moov".
bool lacks_mp4_index(const std::filesystem::path& path) {
  std::error_code error;
  const uint64_t length = std::filesystem::file_size(path, error);
  if (error) return false;  // such as a pipe, from which nothing may be taken
  std::ifstream file(path, std::ios::binary);
  for (uint64_t at = 0; at < length;) {
    std::array<char, 16> header{};
    file.clear();
    file.seekg(static_cast<std::streamoff>(at)).read(header.data(), header.size());
    const std::string_view type(&header[4], 4);
    if (at == 0 && type != "ftyp" && type != "wide" && type != "mdat") return false;
    if (type == "meta") return false;  // a HEIF or AVIF picture has this in place of an index
    uint64_t size = GST_READ_UINT32_BE(header.data());
    if (size == 1) size = GST_READ_UINT64_BE(&header[8]);
    if (size == 0) size = length - at;
    if (size < 8 || size > length - at) return true;
    if (type == "moov") return false;
    at += size;
  }
  return length > 0;
}

}  // namespace tpu::feed
