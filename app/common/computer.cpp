#include "app/common/computer.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "plugins/vision/folder.h"

namespace tpu {
namespace {

namespace fs = std::filesystem;

constexpr const char* kVideoClass = "/sys/class/video4linux";

bool starts_with_any(const std::string& name, std::initializer_list<const char*> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](const char* prefix) { return name.starts_with(prefix); });
}

}  // namespace

bool VideoNode::is_pi_stage() const {
  return starts_with_any(
      name, {"unicam", "rp1-cfe", "bcm2835-isp", "bcm2835-codec", "pispbe", "rpivid", "rpi-hevc"});
}

bool VideoNode::is_ribbon_camera() const {
  return name == "unicam" || name == "unicam-image" || name == "rp1-cfe-csi2_ch0";
}

bool Computer::has(const fs::path& path) const {
  std::error_code ignored;
  return fs::exists(locate(path), ignored);
}

std::vector<fs::path> Computer::list(const fs::path& folder) const {
  std::vector<fs::path> paths;
  std::error_code error;
  for (const auto& entry : vision::list_folder(locate(folder), error)) {
    paths.push_back(folder / entry.path().filename());
  }
  std::sort(paths.begin(), paths.end(), [](const fs::path& one, const fs::path& other) {
    return strverscmp(one.c_str(), other.c_str()) < 0;
  });
  return paths;
}

std::string Computer::text(const fs::path& path) const {
  std::ostringstream content;
  content << std::ifstream(locate(path)).rdbuf();
  std::string whole = content.str();
  whole.erase(whole.find_last_not_of('\n') + 1);
  return whole;
}

std::string Computer::pi_model() const {
  std::string model = text("/proc/device-tree/model");
  std::erase(model, '\0');
  return model.starts_with("Raspberry Pi") ? model : "";
}

std::vector<VideoNode> Computer::video_nodes() const {
  std::vector<VideoNode> nodes;
  for (const fs::path& entry : list(kVideoClass)) {
    if (!entry.filename().string().starts_with("video")) continue;
    nodes.push_back({"/dev" / entry.filename(), text(entry / "name")});
  }
  return nodes;
}

// A sensor's sub-device is named for its chip and its I2C address: "imx219 10-0010".
std::string Computer::ribbon_sensor() const {
  for (const fs::path& entry : list(kVideoClass)) {
    if (!entry.filename().string().starts_with("v4l-subdev")) continue;
    const std::string name = text(entry / "name");
    if (starts_with_any(name, {"imx", "ov", "arducam"})) return name.substr(0, name.find(' '));
  }
  return "";
}

std::string Computer::usb_camera() const {
  for (const VideoNode& node : video_nodes()) {
    if (node.is_pi_stage()) continue;
    const VideoDevice found = device(node);
    // Choosing a camera that we may not open gets the user the right message.
    if (found.captures || found.error == EACCES) return node.path;
  }
  return "";
}

Undervoltage::Undervoltage(const Computer& computer) {
  for (const fs::path& monitor : computer.list("/sys/class/hwmon")) {
    if (computer.text(monitor / "name") != "rpi_volt") continue;
    alarm_ = fs::absolute(computer.locate(monitor / "in0_lcrit_alarm"));
  }
}

bool Undervoltage::is_set() const { return is_sensed() && Computer().text(alarm_) == "1"; }

bool has_desktop() {
  for (const char* variable : {"DISPLAY", "WAYLAND_DISPLAY"}) {
    const char* value = std::getenv(variable);
    if (value && *value) return true;
  }
  return false;
}

}  // namespace tpu
