// YAML as a plain tree. yaml-cpp's own nodes share a std::shared_ptr's counter with the library,
// and its layout differs between Debian and 32-bit Raspberry Pi OS.
#pragma once

#include <deque>
#include <string>
#include <utility>
#include <vector>

namespace tpu::vision {

/// Through an alias, a node may have several parents, or hold itself.
struct YamlNode {
  enum Kind { kNull, kScalar, kSequence, kMap };

  Kind kind = kNull;
  size_t offset = 0;                   ///< Where it begins in the text.
  std::string text;                    ///< Of a scalar.
  std::vector<const YamlNode*> items;  ///< Of a sequence.
  std::vector<std::pair<const YamlNode*, const YamlNode*>> entries;  ///< A map's keys and values.
};

class YamlDocument {
 public:
  /// Reads the text's first document. Throws YAML::Exception.
  explicit YamlDocument(const std::string& text);
  YamlDocument(const YamlDocument&) = delete;
  YamlDocument& operator=(const YamlDocument&) = delete;

  const YamlNode& root() const { return nodes_.front(); }

 private:
  std::deque<YamlNode> nodes_;
};

}  // namespace tpu::vision
