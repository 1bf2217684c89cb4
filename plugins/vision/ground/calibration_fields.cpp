#include "plugins/vision/ground/calibration_fields.h"

#include <yaml-cpp/exceptions.h>

#include <algorithm>
#include <iomanip>
#include <opencv2/core.hpp>

#include "plugins/vision/text.h"
#include "plugins/vision/yaml.h"
#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

// YAML's aliases can hold themselves, or multiply a short file, and OpenCV's parser recurses.
constexpr int kDeepestField = 16, kMostFieldNodes = 500'000, kMostXmlTags = 2000;

class FieldCollector {
 public:
  CalibrationFields fields;

  void collect(const YamlNode& node, const std::string& key, int depth) {
    count(depth);
    if (key == "compatiblesettings" || key == "syncsettings") return;
    if (key == "interpolations" && node.items.size() + node.entries.size() > 0) {
      fail(ErrorCode::kInvalidArgument,
           "it has interpolations, for a lens that zooms. Calibrate at the one focal length that "
           "is flown");
    }
    if (node.kind == YamlNode::kScalar) fields[key].push_back(node.text);
    for (const YamlNode* item : node.items) collect(*item, key, depth + 1);
    for (const auto& [name, value] : node.entries) {
      collect(*value, key_within(key, name->text), depth + 1);
    }
  }

  void collect(const cv::FileNode& node, const std::string& key, int depth) {
    count(depth);
    if (node.isString()) fields[key].push_back(node.string());
    if (node.isInt() || node.isReal()) {
      fields[key].push_back(concat(std::setprecision(17), node.real()));
    }
    if (!node.isMap() && !node.isSeq()) return;
    for (const cv::FileNode& child : node) {
      collect(child, node.isMap() ? key_within(key, child.name()) : key, depth + 1);
    }
  }

 private:
  void count(int depth) {
    if (depth > kDeepestField || ++nodes_ > kMostFieldNodes) {
      fail(ErrorCode::kInvalidArgument, "it is nested too deeply, or holds too much");
    }
  }

  std::string key_within(const std::string& outer, const std::string& name) {
    std::string key = lower_case(name.substr(name.rfind('.') + 1));
    std::erase_if(key, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
    if (key == "data") return outer;
    if (key == "w" || key == "h") key.insert(0, outer);
    fields.try_emplace(key);
    return key;
  }

  int nodes_ = 0;
};

}  // namespace

// OpenCV reads only the YAML and JSON that it writes, so those go to yaml-cpp.
CalibrationFields read_calibration_fields(const std::string& text) try {
  FieldCollector collector;
  if (const std::string_view start = trim(text); !start.starts_with('<')) {
    collector.collect(YamlDocument(replace_all(text, "\t", " ")).root(), "", 0);
  } else if (std::ranges::count(text, '<') <= kMostXmlTags && start.ends_with('>')) {
    const cv::FileStorage storage(std::string(start),
                                  cv::FileStorage::READ | cv::FileStorage::MEMORY);
    collector.collect(storage.root(), "", 0);
  } else {
    fail(ErrorCode::kInvalidArgument, "its XML is cut short, or has over ", kMostXmlTags, " tags");
  }
  return std::move(collector.fields);
} catch (const YAML::Exception& error) {
  fail(ErrorCode::kInvalidArgument, "line ", error.mark.line + 1,
       " is not YAML or JSON: ", error.msg);
} catch (const cv::Exception&) {
  fail(ErrorCode::kInvalidArgument, "it is not XML as OpenCV's FileStorage writes it");
}

}  // namespace tpu::vision
