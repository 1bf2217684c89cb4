#include "app/tpuctl/setup/board.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "app/common/json.h"
#include "tpuinfer/error.h"

namespace tpu::ctl {
namespace {

constexpr Board kBoards[] = {
    {"Zero W", "pi0 pi0w", "zero-w-wifi"},
    {"Zero 2", "pi0 pi0w pi02", "zero-2-w"},
    {"Zero", "pi0", "zero-w-wifi", false},
    {"Model", "pi1", "zero-w-wifi", false},
    {"2", "pi2", "zero-w-wifi", false},
    {"3 Model A Plus", "pi3 pi3+", "zero-2-w"},
    {"3 Model B Plus", "pi3 pi3+", "zero-2-w"},
    {"3", "pi3", "zero-2-w"},
    {"Compute Module 3", "pi3 cm3", "zero-2-w", false},
    {"4", "pi4", "pi-4"},
    {"Compute Module 4", "pi4 cm4", "pi-4"},
    {"5", "pi5", "pi-5"},
    {"Compute Module 5", "pi5 cm5", "pi-5"},
};

struct CameraModule {
  std::string_view sensor;
  double hfov, aspect;  // of the whole sensor
};

constexpr CameraModule kModules[] = {{"ov5647", 53.5, 4.0 / 3},
                                     {"imx219", 62.2, 4.0 / 3},
                                     {"imx708_wide", 102, 16.0 / 9},
                                     {"imx708", 66, 16.0 / 9}};

}  // namespace

const Board& Board::named(std::string_view model) {
  for (const Board& board : kBoards) {
    if (model.starts_with(concat("Raspberry Pi ", board.model))) return board;
  }
  return kBoards[0];
}

std::optional<double> usual_hfov(std::string_view sensor, double aspect) {
  constexpr double kHalfDegree = std::numbers::pi / 360;
  for (const CameraModule& module : kModules) {
    if (!sensor.starts_with(module.sensor)) continue;
    // A narrower picture loses the sensor's sides.
    const double part = std::min(1.0, aspect / module.aspect);
    return rounded(std::atan(part * std::tan(module.hfov * kHalfDegree)) / kHalfDegree, 1);
  }
  return std::nullopt;
}

}  // namespace tpu::ctl
