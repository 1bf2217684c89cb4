// The size of the second, larger stream, and how it joins the picture.
#pragma once

#include <optional>

#include "app/drone-feed/video/machine.h"
#include "app/drone-feed/video/sensor.h"
#include "app/drone-feed/video/video_settings.h"

namespace tpu::feed {

inline constexpr int kLargestScanSide = 8192;

struct ScanSize {
  int width = 0, height = 0;
};

/// What a ribbon camera is asked for, in turn. RGB spares the CPU most.
enum class ScanFormat { kRgb, kYuv, kNone };

/// From "WIDTHxHEIGHT".
std::optional<ScanSize> parse_scan_size(const std::string& text);

/// What a ribbon camera in that mode, if it is known, should give. It warns if a size that the
/// settings name cannot be had.
std::optional<ScanSize> choose_scan(const CameraSettings& camera,
                                    const std::optional<SensorMode>& mode, const Machine& machine);

/// Gives the chain's libcamerasrc a second output, which joins the picture at the chain's end.
void add_ribbon_scan(Chain& chain, ScanSize size, ScanFormat format, int fps);
/// For any other source, if the settings name a size: what the chain gives becomes the scan, and
/// the picture is scaled from it before its tap. Both keep their shape.
void add_scaled_scan(Chain& chain, const CameraSettings& camera);

}  // namespace tpu::feed
