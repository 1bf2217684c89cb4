#pragma once

#include <optional>
#include <string>

#include "tpuinfer/tensor.h"

namespace tpu::vision {

struct DecodedText {
  std::string utf8;     // with no byte-order mark, and "\n" for every kind of line end
  std::string warning;  // for the user, after the file's name, if the letters may be wrong
};

/// Reads UTF-8, UTF-16 or UTF-32, and takes all else for Windows-1252. Nothing if it is not text.
std::optional<DecodedText> decode_text(ByteView bytes);

}  // namespace tpu::vision
