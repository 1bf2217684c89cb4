#include <algorithm>

#include "app/tpuctl/picture/codecs.h"

namespace tpu::ctl {
namespace {

constexpr uint32_t kOrientationTag = 0x112;
constexpr uint32_t kUpright = 1;

/// The orientation in the first directory of TIFF data.
uint32_t orientation_of(ByteView tiff) {
  if (tiff.size() < 8) return kUpright;
  const bool little_endian = tiff[0] == 'I';
  const auto number = [&](uint64_t offset, size_t size) {
    uint32_t value = 0;
    if (offset + size > tiff.size()) return value;
    for (size_t i = 0; i < size; ++i) {
      value = value << 8 | tiff[offset + (little_endian ? size - 1 - i : i)];
    }
    return value;
  };
  const uint64_t directory = number(4, 4);
  for (uint32_t i = 0, count = number(directory, 2); i < count; ++i) {
    const uint64_t entry = directory + 2 + 12 * i;  // tag, type, count, value
    if (number(entry, 2) == kOrientationTag) return number(entry + 8, 2);
  }
  return kUpright;
}

}  // namespace

Picture turn_upright(Picture stored, ByteView exif) {
  const uint32_t orientation = orientation_of(exif);
  if (orientation <= kUpright || orientation > 8) return stored;
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;

  Picture upright(transposed ? stored.height : stored.width,
                  transposed ? stored.width : stored.height);
  for (int y = 0; y < stored.height; ++y) {
    const int along = from_bottom ? stored.height - 1 - y : y;
    for (int x = 0; x < stored.width; ++x) {
      const int across = from_right ? stored.width - 1 - x : x;
      uint8_t* target =
          transposed ? upright.row(across) + 3 * along : upright.row(along) + 3 * across;
      std::copy_n(stored.row(y) + 3 * x, 3, target);
    }
  }
  return upright;
}

}  // namespace tpu::ctl
