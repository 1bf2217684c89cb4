#include "plugins/vision/result.h"

#include <algorithm>

namespace tpu::vision {

std::string_view to_string(Task task) {
  constexpr std::string_view kNames[] = {"auto", "classify", "detect", "pose", "segment", "raw"};
  return kNames[static_cast<size_t>(task)];
}

float intersection_over_union(const Box& a, const Box& b) {
  const float width = std::min(a.right, b.right) - std::max(a.left, b.left);
  const float height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  if (!(width > 0 && height > 0)) return 0;
  const float shared = width * height;
  return shared / (a.width() * a.height() + b.width() * b.height() - shared);
}

}  // namespace tpu::vision
