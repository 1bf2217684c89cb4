#pragma once

#include <map>
#include <string>
#include <vector>

namespace tpu::vision {

/// Each key's values, at whatever depth the key lies, with a matrix as one row. A key is in small
/// letters and digits alone, so "camera_matrix" and "cameraMatrix" are the same. The
/// "w" and "h" of "size" are "sizew" and "sizeh". Gyroflow's notes on a camera's other modes, which
/// repeat its keys, are left out.
using CalibrationFields = std::map<std::string, std::vector<std::string>>;

/// Takes YAML, JSON or OpenCV's XML. Throws Error.
CalibrationFields read_calibration_fields(const std::string& text);

}  // namespace tpu::vision
