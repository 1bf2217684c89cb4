// Keeps the terrain around the aircraft in memory, and says where it is not known.
#include <algorithm>

#include "app/drone-feed/base/frames.h"
#include "app/drone-feed/base/part.h"
#include "app/drone-feed/flight/flight_settings.h"
#include "app/drone-feed/flight/telemetry/telemetry.h"
#include "app/drone-feed/flight/terrain/clearance.h"
#include "plugins/vision/ground/tiles.h"

namespace tpu::feed {
namespace {

constexpr std::chrono::milliseconds kFollowInterval(200);
/// Metres by which the aircraft or its take-off point may move before the tiles are read again.
constexpr double kAircraftLeeway = 500, kHomeLeeway = 100;
/// Positions are given out to about six times the height, and at least this far over a slope.
constexpr double kViewPerHeight = 6, kLeastView = 300;

class TerrainPart final : public Part {
 public:
  TerrainPart(const std::string& folder, Mode mode, Telemetry& telemetry, Frames& frames)
      : telemetry_(telemetry), folder_(folder) {
    for (const std::string& flaw : folder_.flaws()) warn(flaw);
    if (mode == Mode::kSinglePass) {  // which can wait for the disk, and outruns a timer
      frames_ = frames.unsearched.subscribe([this, &loop = Loop::current()](const Frame& frame) {
        loop.guard([&] { follow(frame.time(), frame.time()); });
      });
      return;
    }
    // Frames that still wait to be placed get the new tiles too.
    timer_ = watch_interval(kFollowInterval,
                            [this, &frames] { follow(frames.last_time(), Nanoseconds::min()); });
  }

  void describe(Status& status) const override {
    const std::lock_guard lock(mutex_);
    if (!trouble_.empty()) status.faults.push_back({.text = trouble_});
  }

 private:
  void follow(Nanoseconds time, Nanoseconds valid_from) {
    Aircraft aircraft = telemetry_.at(time);
    if (!aircraft.position) return;
    const vision::Place place = aircraft.position->place;
    const vision::Place home = aircraft.home ? aircraft.home->place : place;
    if (!tiles_ || step_between(centre_, place).length() > kAircraftLeeway ||
        step_between(home_, home).length() > kHomeLeeway) {
      read_tiles(place, home);
      telemetry_.set_tiles(valid_from, tiles_);
    }
    aircraft.tiles = tiles_;
    const std::string trouble = find_trouble(aircraft);
    const std::lock_guard lock(mutex_);
    if (std::exchange(trouble_, trouble) != trouble && !trouble.empty()) warn(trouble);
  }

  void read_tiles(vision::Place place, vision::Place home) {
    vision::TileFolder::Excerpt excerpt;
    folder_.read_near(centre_ = place, vision::kTerrainReach + kAircraftLeeway, excerpt);
    folder_.read_near(home_ = home, 2 * kHomeLeeway, excerpt);
    tiles_ = std::make_shared<vision::Terrain>(std::move(excerpt.patches));
    lacks_ = std::move(excerpt.lacks);
  }

  std::string find_trouble(const Aircraft& aircraft) const {
    const vision::Place place = aircraft.position->place;
    const double view = std::clamp(kViewPerHeight * clearance_of(aircraft).metres, kLeastView,
                                   vision::kTerrainReach);
    for (const auto& [near, metres] : {std::pair(place, view), {home_, 1}}) {
      for (const std::string& name : vision::TileFolder::names_near(near, metres)) {
        if (lacks_.contains(name))
          return "terrain is missing, so positions are less sure: " + lacks_.at(name);
      }
    }
    if (!tiles_->has_void_near(place, view)) return "";
    return concat("the terrain has a void near the aircraft, in tile ",
                  vision::TileFolder::names_near(place, 1).front(),
                  " or the next, so positions there are less sure. Use void-filled tiles");
  }

  Telemetry& telemetry_;
  const vision::TileFolder folder_;
  std::shared_ptr<const vision::Terrain> tiles_;
  std::map<std::string, std::string> lacks_;
  vision::Place centre_, home_;  // around which they were read
  mutable std::mutex mutex_;     // covers trouble_
  std::string trouble_;
  Watch timer_;
  Subscription frames_;
};

void check_tiles(const std::string& folder) {
  for (const std::string& flaw : vision::TileFolder(folder).flaws()) warn(flaw);
}

}  // namespace

template <>
void plan_part<"terrain">(Plan& plan, Telemetry& telemetry, Frames& frames) {
  const std::string folder = plan.settings.get<ViewSettings>().terrain;
  if (folder.empty()) return;
  plan.latest_keys = {};
  plan.add({.tag = "terrain",
            .name = "reading the terrain",
            .summary = "Takes the ground's height from the tiles in " + folder,
            .check = [folder] { check_tiles(folder); },
            .open =
                [&, folder, mode = plan.mode] {
                  return std::make_unique<TerrainPart>(folder, mode, telemetry, frames);
                }});
}

}  // namespace tpu::feed
