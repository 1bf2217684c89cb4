// A flight over objects whose places are known, as the merger would be told of it.
#pragma once

#include <functional>
#include <vector>

#include "app/drone-feed/search/merger.h"

namespace tpu::feed {

/// A block that stands on the ground, with its sides along north and east.
struct Thing {
  std::string label;
  vision::Step at;
  double north_side = 4.5, east_side = 1.8, height = 1.5;
  vision::Step velocity;
  float score = 0.8F;
  Colour colour{90, 110, 60};
  std::function<bool(double seconds)> is_hidden = [](double) { return false; };
};

/// What the aircraft's sensors are wrong by.
struct SensorErrors {
  vision::Step place;
  double height = 0, heading = 0, pitch = 0, seconds = 0;
};

class Survey {
 public:
  explicit Survey(std::vector<Thing> all, LogbookPtr entries = std::make_shared<Logbook>())
      : things(std::move(all)), run(std::move(entries)) {}

  /// In a straight line, looking along it, at ten frames a second. A thing gets a new track each
  /// time that it comes into view.
  void fly(vision::Step from, vision::Step to, double speed = 10);
  /// Ends the tracks.
  std::vector<Sighting> sightings();
  /// From where the thing is at that time.
  double miss(const Sighting& sighting, const Thing& thing, double seconds = 0) const;

  std::vector<Thing> things;
  Place origin{47.3, 8.5};
  double height = 40, pitch = -60, roll = 0;
  SensorErrors errors;
  std::string_view outage;  // if set, why there are no positions
  std::function<void()> after_frame = [] {};
  const LogbookPtr run;
  Logbook& logbook = *run;
  Merger merger{logbook};
  double now = 0;

 private:
  std::optional<vision::Box> box_of(const Thing& thing, vision::Step aircraft,
                                    const vision::Rotation& camera) const;

  std::map<size_t, int> tracks_;
  int last_track_ = 0;
};

}  // namespace tpu::feed
