#include "app/drone-feed/flight/terrain/clearance.h"

#include <algorithm>
#include <cmath>

namespace tpu::feed {
namespace {

using Sample = vision::Terrain::Sample;

/// Metres: one standard deviation of a GPS's altitude against a tile's, and of ground whose tile is
/// missing.
constexpr double kAltitudeError = 10, kMissingTileError = 10;

/// One standard deviation of a map's heights, which is about 3 m for SRTM1 and 5 m for SRTM3.
double map_error(double spacing) { return std::sqrt(spacing) / 2; }

// A GPS's altitude wanders, and may count from the ellipsoid, which lies up to 100 m from the sea.
// The height above the take-off point has neither fault, so it is added to the tile's height there.
Clearance over_tiles(const Aircraft& aircraft, const Sample& beneath) {
  const reading::Position& position = *aircraft.position;
  const bool has_home = aircraft.home && !aircraft.home->is_guess;
  double altitude = position.altitude, error = kAltitudeError;
  if (const auto home = has_home ? aircraft.tiles->at(aircraft.home->place) : std::nullopt;
      home && vision::kSteepSlope * home->gap < kAltitudeError) {
    altitude = home->height + position.height;
    // If the two differ by much, the aircraft may have left from a roof or the edge of a cliff.
    const double excess = std::abs(altitude - position.altitude) - kAltitudeError;
    error =
        std::hypot(vision::kSteepSlope * home->gap, std::clamp(excess / 2, 0.0, kAltitudeError));
  }
  return {altitude - beneath.height,
          {.terrain = aircraft.tiles, .error = std::hypot(error, map_error(beneath.spacing))}};
}

}  // namespace

Clearance clearance_of(const Aircraft& aircraft) {
  const reading::Position& position = *aircraft.position;
  if (const auto beneath = aircraft.tiles ? aircraft.tiles->at(position.place) : std::nullopt) {
    return over_tiles(aircraft, *beneath);
  }
  // Whoever brings tiles expects hills.
  const double slope = aircraft.tiles ? vision::kSteepSlope : vision::kUsualSlope;
  if (const auto& terrain = aircraft.terrain) {
    return {terrain->clearance,
            {.known_at = terrain->place, .slope = slope, .error = map_error(terrain->spacing)}};
  }
  return {position.height,
          {.known_at = aircraft.home ? aircraft.home->place : position.place,
           .slope = slope,
           .error = aircraft.tiles ? kMissingTileError : 0}};
}

}  // namespace tpu::feed
