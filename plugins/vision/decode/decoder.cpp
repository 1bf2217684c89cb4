#include "plugins/vision/decode/decoder.h"

#include <algorithm>

namespace tpu::vision {

std::string count_classes(int classes) {
  return concat(classes, classes == 1 ? " class" : " classes");
}

bool keeps(const DecodeSettings& settings, int class_id) {
  const std::vector<int>& kept = settings.classes;
  return kept.empty() || std::find(kept.begin(), kept.end(), class_id) != kept.end();
}

}  // namespace tpu::vision
