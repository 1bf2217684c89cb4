#include "tests/app/drone-feed/sightings/survey.h"

#include <algorithm>
#include <cmath>

namespace tpu::feed {
namespace {

using vision::Rotation;
using vision::Step;

constexpr double kFieldOfView = 70, kAspect = 16.0 / 9, kFrameSeconds = 0.1;

Step after(Step start, Step velocity, double seconds) {
  return {start.north + velocity.north * seconds, start.east + velocity.east * seconds};
}

}  // namespace

std::optional<vision::Box> Survey::box_of(const Thing& thing, Step aircraft,
                                          const Rotation& camera) const {
  const double focal = 0.5 / std::tan(kFieldOfView / 2 * vision::kDegree);
  const Step at = after(thing.at, thing.velocity, now);
  if (std::hypot(at.north - aircraft.north, at.east - aircraft.east) > 150) return std::nullopt;
  vision::Box box{1e9F, 1e9F, -1e9F, -1e9F};
  for (int corner = 0; corner < 8; ++corner) {
    const vision::Direction seen =
        camera.inverse() *
        vision::Direction{at.north - aircraft.north + thing.north_side * ((corner & 1) - 0.5),
                          at.east - aircraft.east + thing.east_side * ((corner >> 1 & 1) - 0.5),
                          height - thing.height * (corner >> 2)};
    if (seen.forward <= 0) return std::nullopt;
    const auto x = static_cast<float>(0.5 + focal * seen.right / seen.forward);
    const auto y = static_cast<float>(0.5 + focal * kAspect * seen.down / seen.forward);
    box = {std::min(box.left, x), std::min(box.top, y), std::max(box.right, x),
           std::max(box.bottom, y)};
  }
  const vision::Box cut{std::max(box.left, 0.0F), std::max(box.top, 0.0F),
                        std::min(box.right, 1.0F), std::min(box.bottom, 1.0F)};
  if (cut.width() < box.width() / 4 || cut.height() < box.height() / 4) return std::nullopt;
  return cut;
}

void Survey::fly(Step from, Step to, double speed) {
  const Step way{to.north - from.north, to.east - from.east};
  const double seconds = way.length() / speed;
  const Step velocity{way.north / seconds, way.east / seconds};
  for (int frame = 0; frame * kFrameSeconds < seconds; ++frame) {
    const Step at = after(from, velocity, frame * kFrameSeconds);
    const Place believed = moved(moved(origin, after(at, velocity, errors.seconds)), errors.place);
    const vision::GroundView view{
        .lens = vision::Lens::with_field_of_view(kFieldOfView),
        .aspect = kAspect,
        .viewpoint = {believed,
                      height + errors.height,
                      Rotation::of({roll, pitch + errors.pitch, way.bearing() + errors.heading}),
                      {velocity.north, velocity.east, 0}}};
    Look look{.seconds = now, .aircraft = believed, .threshold = 0.5F};
    if (outage.empty()) look.view = view;
    for (size_t i = 0; i < things.size(); ++i) {
      const auto box = box_of(things[i], at, Rotation::of({roll, pitch, way.bearing()}));
      if (!box || things[i].is_hidden(now)) {
        tracks_.erase(i);
        continue;
      }
      const bool is_new = !tracks_.contains(i);
      if (is_new) tracks_[i] = ++last_track_;
      const vision::Object object{
          .label = things[i].label, .score = things[i].score, .box = *box, .track = tracks_[i]};
      look.glimpses.push_back(
          glimpse_of(object, outage.empty() ? view : vision::OrReason<vision::GroundView>(outage)));
      if (!is_new) continue;
      look.glimpses.back().photo = std::make_shared<Photo>(
          Photo{std::string(4000, 'c'), std::make_shared<std::string>("around"), *box, 1,
                things[i].colour});
    }
    merger.take(look);
    after_frame();
    now += kFrameSeconds;
  }
}

std::vector<Sighting> Survey::sightings() {
  merger.finish();
  Logbook::Cursor whole;
  std::vector<Sighting> all;
  for (const auto& [id, sighting] : logbook.read(whole).sightings) all.push_back(sighting);
  return all;
}

double Survey::miss(const Sighting& sighting, const Thing& thing, double seconds) const {
  const Place truth = moved(origin, after(thing.at, thing.velocity, seconds));
  return sighting.place ? step_between(*sighting.place, truth).length() : HUGE_VAL;
}

}  // namespace tpu::feed
