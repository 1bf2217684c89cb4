#include "plugins/vision/demo/flight.h"

#include "plugins/vision/demo/backdrop.h"
#include "plugins/vision/demo/shapes.h"
#include "plugins/vision/frame/layout.h"
#include "tpuinfer/error.h"

namespace tpu::vision {

using namespace demo;

namespace {

/// In the order of Kind.
constexpr void (*kShapes[])(Brush&, Prop) = {draw_gate, draw_pad,  draw_cone, draw_tree,
                                             draw_pine, draw_flag, draw_bale, draw_tent};

/// No prop or shadow reaches farther than this from where it stands.
constexpr float kPropReach = 28;
constexpr float kShadowSight = 110;
/// In seconds, about 30 years. A seek can go further, where texture coordinates would overflow.
constexpr double kLongestFlight = 1e9;

bool is_target(Kind kind) { return static_cast<size_t>(kind) < kFlightLabels.size(); }

/// Things fade in over the last quarter of their range, so that none pops up.
float presence(float distance, float range) { return std::min(4 * (1 - distance / range), 1.0F); }

}  // namespace

class Flight::Scene {
 public:
  Scene(uint32_t seed, const FrameFormat& format)
      : seed_(seed),
        format_(format),
        weather_(seed),
        course_(seed),
        backdrop_(seed, weather_),
        raster_(format.width, format.height) {
    props_.reserve(Course::kMostProps);
    targets_.reserve(UINT8_MAX);
  }

  void render(double seconds, const Frame& frame) {
    check_frame(frame, format_);
    camera_ = course_.camera_at(std::fmod(seconds, kLongestFlight));
    find_props_in_view();
    backdrop_.draw(camera_, raster_);
    draw_horizon();

    targets_.clear();
    for (const Prop& prop : props_)
      if (prop.kind == Kind::kPad) draw(prop);
    for (const Prop& prop : props_)
      if (prop.kind != Kind::kPad) draw_shadow(prop);
    for (const Prop& prop : props_)
      if (prop.kind != Kind::kPad) draw(prop);
    raster_.copy_to(frame);
  }

  std::vector<TrueObject> truth() const {
    const auto width = static_cast<float>(format_.width);
    const auto height = static_cast<float>(format_.height);
    std::vector<TrueObject> objects;
    for (const auto& [kind, footprint] : targets_) {
      const Box& box = footprint.bounds;
      objects.push_back(
          {static_cast<int>(kind),
           {box.left / width, box.top / height, box.right / width, box.bottom / height},
           static_cast<float>(raster_.count_showing(footprint)) / footprint.pixels});
    }
    return objects;
  }

 private:
  /// Farthest first, as nearer ones are painted over them.
  void find_props_in_view() {
    course_.find_props(camera_, props_);
    const float spread = format_.width * 0.5F / focal_length(format_.width, format_.height);
    std::erase_if(props_, [&](const Prop& prop) {
      const Vector seen = camera_.view(prop.place);
      return prop.place.length() >= Course::kSight ||
             std::abs(seen.x) - kPropReach > (seen.z + kPropReach) * spread;
    });
    std::sort(props_.begin(), props_.end(), [](const Prop& a, const Prop& b) {
      return a.place.dot(a.place) > b.place.dot(b.place);
    });
  }

  void draw_horizon() {
    struct Range {
      int count;
      float height, haze;
      Color color;
    };
    constexpr Range kRanges[] = {
        {17, 0.11F, 0.68F, 0x486890}, {23, 0.05F, 0.55F, 0x3C6858}, {90, 0.014F, 0.45F, 0x305830}};
    for (const Range& range : kRanges) {
      Brush brush(raster_, camera_, weather_, {.haze = range.haze});
      draw_hills(brush, Dice(seed_ + 1, range.count), range.count, range.height, range.color);
    }
  }

  void draw_shadow(const Prop& prop) {
    const float opacity = 0.4F * presence(prop.place.length(), kShadowSight);
    if (opacity <= 0) return;
    Brush brush(raster_, camera_, weather_, {.opacity = opacity, .is_shadow = true});
    kShapes[static_cast<size_t>(prop.kind)](brush, prop);
  }

  void draw(const Prop& prop) {
    const float distance = prop.place.length();
    const auto tag = static_cast<uint8_t>(is_target(prop.kind) ? targets_.size() + 1 : 0);
    Brush brush(raster_, camera_, weather_,
                {weather_.haze_at(distance), presence(distance, Course::kSight)}, tag);
    kShapes[static_cast<size_t>(prop.kind)](brush, prop);
    if (tag != 0 && brush.footprint().pixels > 0)
      targets_.emplace_back(prop.kind, brush.footprint());
  }

  uint32_t seed_;
  FrameFormat format_;
  Weather weather_;
  Course course_;
  Backdrop backdrop_;
  Raster raster_;
  Camera camera_;
  std::vector<Prop> props_;
  std::vector<std::pair<Kind, Footprint>> targets_;
};

Flight::Flight(uint32_t seed, const FrameFormat& format) {
  if (std::min(format.width, format.height) < 1 ||
      std::max(format.width, format.height) > kLargestSide) {
    fail(ErrorCode::kInvalidArgument, "the demo flight cannot be rendered at ", format.width, "x",
         format.height, ": each side must be from 1 to ", kLargestSide, " pixels");
  }
  scene_ = std::make_unique<Scene>(seed, format);
}

Flight::~Flight() = default;

void Flight::render(double seconds, const Frame& frame) { scene_->render(seconds, frame); }

std::vector<TrueObject> Flight::truth() const { return scene_->truth(); }

}  // namespace tpu::vision
