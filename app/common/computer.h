// What `tpuctl doctor` and drone-feed see of the computer.
#pragma once

#include <functional>

#include "app/common/video_device.h"

namespace tpu {

struct VideoNode {
  std::filesystem::path path;
  std::string name;

  /// A Raspberry Pi has a dozen nodes for its codecs, its ISP and raw sensor data. None of them
  /// gives a camera's finished pictures.
  bool is_pi_stage() const;
  /// The stage at which a ribbon camera's data arrives, which only libcamera can use.
  bool is_ribbon_camera() const;
};

/// Takes and gives paths as the computer itself names them, without the root.
struct Computer {
  /// What /dev, /sys, /etc and /usr are below.
  std::filesystem::path root = "/";
  std::function<VideoDevice(const std::filesystem::path&)> query_video = query_video_device;

  std::filesystem::path locate(const std::filesystem::path& path) const {
    return root / path.relative_path();
  }
  bool has(const std::filesystem::path& path) const;
  /// In order, with video2 before video10; none if there is no such folder.
  std::vector<std::filesystem::path> list(const std::filesystem::path& folder) const;
  /// A small text file without its last line end; empty if it cannot be read.
  std::string text(const std::filesystem::path& path) const;

  /// Such as "Raspberry Pi Zero W Rev 1.1"; empty for any other computer.
  std::string pi_model() const;

  std::vector<VideoNode> video_nodes() const;
  VideoDevice device(const VideoNode& node) const { return query_video(locate(node.path)); }
  /// Such as "imx219"; empty if there is none.
  std::string ribbon_sensor() const;
  /// The first device that captures finished pictures; empty if there is none.
  std::string usb_camera() const;
};

/// The Pi's flag for a sagging supply. On any other computer it is never set.
class Undervoltage {
 public:
  explicit Undervoltage(const Computer& computer = {});

  bool is_sensed() const { return !alarm_.empty(); }
  bool is_set() const;

 private:
  std::filesystem::path alarm_;
};

bool has_desktop();

}  // namespace tpu
