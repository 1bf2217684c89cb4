#include "driver/runtime/chunk_policy.h"

#include <bit>
#include <cstring>
#include <utility>

namespace tpu::runtime {
namespace {

// The standard library's hash takes six times as long on a Zero. Each step here can be undone, so
// a change to one word always shows.
size_t hash_more(size_t hash, ByteView bytes) {
  const auto mix = [&](size_t word) { hash = (std::rotl(hash, 13) ^ word) * 0x9E3779B1; };
  const uint8_t* at = bytes.data();
  for (size_t words = bytes.size() / sizeof hash; words > 0; --words, at += sizeof hash) {
    size_t word = 0;
    std::memcpy(&word, at, sizeof word);
    mix(word);
  }
  for (const uint8_t byte : bytes.last(bytes.size() % sizeof hash)) mix(byte);
  return hash;
}

}  // namespace

bool ChunkPolicy::choose_large_chunks(const usb::DeviceInfo& link) {
  const bool tuned = !forced_ && tuning_ && link.speed == usb::Speed::kHigh &&
                     tuning_->allows_large_chunks(link.port, clock_);
  tuned_port_ = tuned ? link.port : "";
  return forced_ || tuned;
}

std::string ChunkPolicy::give_up(const std::string& symptom) {
  const std::string port = std::exchange(tuned_port_, {});
  const std::string warning = concat("the Coral at usb:", port, " ", symptom,
                                     " with large chunks, so it goes back to 256 bytes until ");
  try {
    std::exchange(tuning_, nullptr)->revoke(port, clock_, symptom);
    return warning + "`tpuctl tune` is run again";
  } catch (const Error& error) {
    return concat(warning, "this program ends; run `tpuctl tune` again, because ", error.what());
  }
}

size_t hash_outputs(const Executable& executable, const chip::Buffers& buffers) {
  size_t hash = 0;
  for (size_t layer = 0; layer < executable.outputs.size(); ++layer) {
    const ByteView bytes = buffers.outputs[layer];
    for (const Layout::Run& run : executable.outputs[layer].layout.runs)
      for (size_t piece = 0; piece < run.count; ++piece)
        hash = hash_more(hash, bytes.subspan(run.source + piece * run.stride, run.length));
  }
  return hash;
}

}  // namespace tpu::runtime
