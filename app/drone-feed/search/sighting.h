// What a run has seen, and where it flew.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/drone-feed/base/footage.h"
#include "app/drone-feed/flight/telemetry/readings.h"
#include "app/drone-feed/search/coverage.h"
#include "plugins/vision/result.h"

namespace tpu::feed {

using vision::Place;

/// What the pilot made of a sighting. One that is dismissed is left out of the map files.
enum class Verdict { kNone, kConfirmed, kDismissed };

/// Red, green and blue, from 0 to 255.
using Colour = std::array<int, 3>;

/// What a later run needs to know an object again.
struct Likeness {
  double length = 0, width = 0, spread = 0, range = 0;  // metres, as in Fix
  std::optional<Colour> colour;
  bool has_left = false;  // its place was seen empty
};

/// One object, however often it was in view in one run.
struct Sighting {
  int id = 0;  // from 1 in each search
  std::string label;
  std::optional<float> score;  // its best; a view that the pilot marked has none
  UtcTime first_seen, last_seen;
  double seconds = 0;  // from the run's first frame to first_seen
  int views = 0;
  std::optional<Place> place;  // of one that moves, where it was last
  double radius = 0;           // metres, within which nine true positions in ten lie
  bool moving = false;
  std::string why_no_place;
  std::optional<Place> seen_from;
  std::optional<vision::Box> box;  // in the picture of its surroundings, if it has pictures
  Verdict verdict = Verdict::kNone;
  double photo_quality = 0;
  std::optional<Likeness> likeness;
  std::optional<Moment> recording;  // of first_seen, or else of a later view
  int first_run = 0;                // if an earlier one gave it its number

  bool is_mark() const { return !score; }
  /// It holds something that a person decided, and so is never deleted.
  bool is_decided() const { return is_mark() || verdict != Verdict::kNone; }
  bool keeps_its_pictures() const { return is_mark() || verdict == Verdict::kConfirmed; }
};

/// The two pictures of a sighting, as JPEG.
struct Photo {
  /// One replaces another only if its quality is this many times as high.
  static constexpr double kMuchBetter = 1.3;

  std::string crop;
  std::shared_ptr<const std::string> surroundings;  // shared by the objects of one frame
  vision::Box box;
  double quality = 0;
  Colour colour{};  // of the middle of the box
  /// If it is set, the pictures have not been made yet, and this gives the photo with them.
  std::function<std::shared_ptr<const Photo>()> develop;
};

using PhotoPtr = std::shared_ptr<const Photo>;

struct PathPoint {
  UtcTime time;
  Place place;
  double height = 0, altitude = 0;  // metres above the take-off point, and above sea level
  std::vector<Place> in_view;       // the outline of the ground that the camera saw
};

/// Which search a run belongs to.
struct Membership {
  enum class Kind { kFlight, kDemo, kSinglePass };

  int search = 0;  // the number of the run that began it, which may be 0 for this one
  Kind kind = Kind::kFlight;
  bool has_gps_time = false;

  bool operator==(const Membership&) const = default;
};

/// A whole run, or what has changed in one.
struct RunRecord {
  UtcTime started;
  std::string source;  // of its frames
  /// A journal that lacks it is from before there were searches, and has no searched ground either.
  std::optional<Membership> membership;
  std::map<int, Sighting> sightings;
  std::vector<int> withdrawn;  // among changes: those that turned out to be an earlier sighting
  std::vector<PathPoint> path;
  std::vector<Strip> searched;

  bool is_empty() const {
    return sightings.empty() && withdrawn.empty() && path.empty() && searched.empty();
  }
  /// Corrects all of its times, which were by a clock that had not been set.
  void step_clock(UtcTime::duration step) {
    started += step;
    for (auto& [id, sighting] : sightings) {
      sighting.first_seen += step;
      sighting.last_seen += step;
    }
    for (PathPoint& point : path) point.time += step;
  }
};

/// Within a run's folder.
std::string crop_file(int id);
std::string surroundings_file(int id);

}  // namespace tpu::feed
