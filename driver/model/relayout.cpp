#include "driver/model/relayout.h"

#include <cstring>

namespace tpu {
namespace {

constexpr uint8_t kSignBit = 0x80;

template <size_t kLength>
void gather_short(const Layout::Run& run, const uint8_t* from, uint8_t* to) {
  for (uint32_t left = run.count; left > 0; --left, from += run.stride, to += kLength)
    std::memcpy(to, from, kLength);
}

void gather(const Layout::Run& run, const uint8_t* from, uint8_t* to) {
  // A call of memcpy costs more than a pixel of a few channels does.
  if (run.length == 1) return gather_short<1>(run, from, to);
  if (run.length == 2) return gather_short<2>(run, from, to);
  if (run.length == 3) return gather_short<3>(run, from, to);
  for (size_t piece = 0; piece < run.count; ++piece)
    std::memcpy(to + piece * run.length, from + piece * run.stride, run.length);
}

}  // namespace

void flip_signs(std::span<uint8_t> bytes, uint32_t width) {
  if (width == 0) return;
  // A word at a time, for processors without vectors. Elements are little-endian.
  const uint32_t mask = width == 1 ? 0x80808080 : 0x80008000;
  size_t at = 0;
  for (; at + sizeof mask <= bytes.size(); at += sizeof mask) {
    uint32_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    word ^= mask;
    std::memcpy(&bytes[at], &word, sizeof word);
  }
  for (at += width - 1; at < bytes.size(); at += width) bytes[at] ^= kSignBit;
}

void from_wire(const Layout& layout, ByteView wire, std::span<uint8_t> tensor) {
  for (const Layout::Run& run : layout.runs) {
    gather(run, &wire[run.source], &tensor[run.target]);
    flip_signs(tensor.subspan(run.target, size_t{run.count} * run.length), layout.flipped_width);
  }
}

void to_wire(const Layout& layout, ByteView tensor, std::span<uint8_t> wire) {
  for (const Layout::Run& run : layout.runs)
    for (size_t piece = 0; piece < run.count; ++piece) {
      const std::span<uint8_t> place = wire.subspan(run.source + piece * run.stride, run.length);
      std::memcpy(place.data(), &tensor[run.target + piece * run.length], run.length);
      flip_signs(place, layout.flipped_width);
    }
}

}  // namespace tpu
