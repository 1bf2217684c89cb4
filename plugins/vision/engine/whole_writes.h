#pragma once

#include <string_view>

namespace tpu::vision {

/// Gives 0, or the errno of a failure. What did fit is then taken back from a file, so that no half
/// line or packet is left at its end.
int write_whole(int descriptor, std::string_view bytes);

}  // namespace tpu::vision
