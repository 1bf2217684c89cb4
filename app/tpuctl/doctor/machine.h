// What `tpuctl doctor` sees of the computer.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace tpu::ctl {

struct VideoMode {
  std::string fourcc;
  int width = 0, height = 0;  // the size nearest to 640x480; 0 if the driver lists none
};

struct VideoDevice {
  int error = 0;  // errno, if it could not be opened or asked
  bool captures = false;
  bool converts = false;         // memory to memory, as an encoder is
  std::vector<VideoMode> modes;  // of what comes out of it
};

/// Asks a V4L2 device what it is, without disturbing a program that uses it.
VideoDevice query_video_device(const std::filesystem::path& node);

struct Machine {
  /// What /dev, /sys, /etc and /usr are below.
  std::filesystem::path root = "/";
  std::function<VideoDevice(const std::filesystem::path&)> query_video = query_video_device;

  /// These take and give paths as the machine itself names them, without the root.
  std::filesystem::path locate(const std::filesystem::path& path) const {
    return root / path.relative_path();
  }
  bool has(const std::filesystem::path& path) const;
  /// Sorted; none if there is no such folder.
  std::vector<std::filesystem::path> list(const std::filesystem::path& folder) const;
  /// A small text file, trimmed; empty if it cannot be read.
  std::string text(const std::filesystem::path& path) const;
  /// Whether GStreamer would find libgst<name>.so.
  bool has_plugin(const std::string& name) const;
};

}  // namespace tpu::ctl
