#pragma once

#include <random>

#include "tpuinfer/tensor.h"

namespace tpu::ctl {

/// Noise on bands of every brightness and width. Plain noise looks grey to a network, whose outputs
/// would then hardly vary.
inline Bytes rich_input(size_t size, std::minstd_rand& random) {
  constexpr size_t kWidestBand = 4096, kNoise = 64;
  Bytes bytes;
  while (bytes.size() < size) {
    const size_t level = random() % (256 - kNoise);
    for (size_t left = random() % kWidestBand; left > 0; --left)
      bytes.push_back(static_cast<uint8_t>(level + random() % kNoise));
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace tpu::ctl
