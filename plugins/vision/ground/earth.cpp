#include "plugins/vision/ground/earth.h"

#include <cmath>

#include "plugins/vision/ground/rotation.h"

namespace tpu::vision {
namespace {

/// The metres in a degree of latitude, and in one of longitude.
Step degree_at(double latitude) {
  constexpr double kEquatorialRadius = 6378137, kEccentricitySquared = 6.69437999014e-3;
  const double sine = std::sin(latitude * kDegree);
  const double flattened = 1 - kEccentricitySquared * sine * sine;
  const double across = kEquatorialRadius / std::sqrt(flattened) * kDegree;
  return {across * (1 - kEccentricitySquared) / flattened, across * std::sqrt(1 - sine * sine)};
}

double wrapped(double degrees) {
  return std::abs(degrees) <= 180 ? degrees : std::remainder(degrees, 360);
}

}  // namespace

double Step::length() const { return std::sqrt(north * north + east * east); }

double Step::bearing() const { return std::fmod(std::atan2(east, north) / kDegree + 360, 360); }

Step step_between(Place from, Place to) {
  const Step degree = degree_at(from.latitude);
  return {(to.latitude - from.latitude) * degree.north,
          wrapped(to.longitude - from.longitude) * degree.east};
}

Place moved(Place from, Step step) {
  const Step degree = degree_at(from.latitude);
  return {from.latitude + step.north / degree.north,
          wrapped(from.longitude + step.east / degree.east)};
}

}  // namespace tpu::vision
