// What several views of one object add up to, and whether two such sums are of the same object.
#pragma once

#include <complex>
#include <map>
#include <optional>
#include <string>

#include "app/drone-feed/search/footing.h"
#include "app/drone-feed/search/sighting.h"

namespace tpu::feed {

/// Metres to the north and to the east, as a number that can be added and scaled.
using Offset = std::complex<double>;

/// A position from one view, or the weighted mean of several.
struct Fix {
  Offset at;     // from the run's origin
  Offset sight;  // from the aircraft
  double radius = 0, spread = 0, range = 0, length = 0, width = 0;
  double seconds = 0;
  double wholeness = 0;  // 1 if the object was wholly in the frame, and 0 if not
  double weight = 0;

  void blend(const Fix& other);
  bool is_whole() const { return wholeness > 0.5; }
};

inline constexpr double kLeastSpread = 0.1;  // metres

double weight_of_view(float score, double spread);

/// How far apart two fixes of one object that stands still may be.
double allowed_gap(const Fix& a, const Fix& b);

struct ViewSummary {
  std::map<std::string, float> votes;  // for each label, the sum of its scores
  float best_score = 0, scores = 0;    // the second is their sum
  int views = 0;
  double first = 0, last = 0;  // seconds
  UtcTime first_utc, last_utc;
  std::optional<Place> seen_from;
  std::optional<Fix> estimate, latest;
  std::optional<Offset> velocity;  // metres a second, if it moves
  std::string_view why_no_fix;
  std::optional<Sightline> sightline;  // the latest
  PhotoPtr photo;                      // the best that has not been handed on
  double photo_quality = 0;
  std::optional<Colour> colour;  // on the best photo

  void add(const ViewSummary& later);
  const std::string& label() const;
};

/// Of an object that an earlier run placed `at` there, along `sight`. It has no views of its own.
ViewSummary summary_from_earlier(const Sighting& sighting, Offset at, Offset sight);

bool may_be_confused(const std::string& label, const std::string& other);
/// Below 1 if `track` may be the object that `known` is, and the lower the likelier.
double mismatch(const ViewSummary& known, const ViewSummary& track);
/// A stricter test, for when a mistake would hide an object from the pilot.
bool is_surely_same(const ViewSummary& known, const ViewSummary& track);

}  // namespace tpu::feed
