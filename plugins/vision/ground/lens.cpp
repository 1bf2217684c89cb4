#include "plugins/vision/ground/lens.h"

#include <cmath>

namespace tpu::vision {
namespace {

/// From the optical axis, in focal lengths.
struct Offset {
  double x, y;
};

/// A pinhole's offset is the tangent of the angle from the axis, and a fisheye's is the angle.
Offset distorted(const Lens& lens, Offset ideal) {
  const auto& k = lens.distortion;
  const auto [x, y] = ideal;
  const double r2 = x * x + y * y;
  if (lens.model == Lens::Model::kFisheye) {
    const double gain = 1 + r2 * (k[0] + r2 * (k[1] + r2 * (k[2] + r2 * k[3])));
    return {x * gain, y * gain};
  }
  const double gain =
      (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) / (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])));
  return {x * gain + 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x) + r2 * (k[8] + r2 * k[9]),
          y * gain + 2 * k[3] * x * y + k[2] * (r2 + 2 * y * y) + r2 * (k[10] + r2 * k[11])};
}

/// Newton's method. It goes out from the axis in short steps, so as not to jump over a fold.
std::optional<Offset> undistorted(const Lens& lens, Offset seen) {
  constexpr double kNudge = 1e-6, kCloseEnough = 1e-7, kLongestStep = 0.4;
  Offset guess{0, 0};
  for (int round = 0; round < 50; ++round) {
    const Offset at = distorted(lens, guess);
    const Offset miss{seen.x - at.x, seen.y - at.y};
    if (std::abs(miss.x) + std::abs(miss.y) < kCloseEnough) return guess;
    const Offset right = distorted(lens, {guess.x + kNudge, guess.y});
    const Offset below = distorted(lens, {guess.x, guess.y + kNudge});
    const double xx = right.x - at.x, yx = right.y - at.y, xy = below.x - at.x, yy = below.y - at.y;
    const double determinant = (xx * yy - xy * yx) / kNudge;
    if (!(determinant > 0 && xx > 0)) break;
    const Offset step{(yy * miss.x - xy * miss.y) / determinant,
                      (xx * miss.y - yx * miss.x) / determinant};
    const double share = std::fmin(1, kLongestStep / std::hypot(step.x, step.y));
    guess = {guess.x + step.x * share, guess.y + step.y * share};
  }
  return std::nullopt;
}

}  // namespace

Lens Lens::with_field_of_view(double degrees) {
  const double focal = 0.5 / std::tan(degrees * kDegree / 2);
  return {.focal_x = focal, .focal_y = focal};
}

std::optional<Direction> Lens::ray(Spot spot, double aspect) const {
  const double down = ((spot.y - 0.5) / aspect - centre_y) / focal_y;
  std::optional<Offset> ideal = Offset{(spot.x - 0.5 - centre_x - skew * down) / focal_x, down};
  if (distortion != decltype(distortion){}) ideal = undistorted(*this, *ideal);
  if (!ideal) return std::nullopt;
  const double squared = ideal->x * ideal->x + ideal->y * ideal->y;
  if (model != Model::kFisheye) {
    const double forward = 1 / std::sqrt(1 + squared);
    return Direction{forward, ideal->x * forward, ideal->y * forward};
  }
  const double angle = std::sqrt(squared);
  const double outwards = angle > 0 ? std::sin(angle) / angle : 0;
  return Direction{std::cos(angle), ideal->x * outwards, ideal->y * outwards};
}

}  // namespace tpu::vision
