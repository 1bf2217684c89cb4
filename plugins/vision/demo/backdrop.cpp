#include "plugins/vision/demo/backdrop.h"

#include "plugins/vision/demo/dice.h"

namespace tpu::vision::demo {
namespace {

constexpr int kSpan = 8;
constexpr float kCloudBase = 600;
/// Grain is added to all three channels at once, so no field may be this near to black or white.
constexpr int kGrainDepth = 32;
constexpr float kGrainReach = 90;

/// Meadows and crops with tracks between them, mown in stripes and worn in patches.
Color paint_field(const Noise& noise, uint32_t seed, float u, float v) {
  constexpr Color kCrops[] = {0x5C8A36, 0x4E7E32, 0x6C9440, 0x568434, 0x7E9A44, 0xA49E54};
  constexpr Color kEarth = 0x9C8660, kLush = 0x386028;
  constexpr int kAcross = 4;
  const float bend = noise(u, v, 4, 1) * 0.5F;
  const float x = u * kAcross + bend, y = v * kAcross + bend;
  const int column = static_cast<int>(x), row = static_cast<int>(y);
  Dice dice(seed, column % kAcross * kAcross + row % kAcross);

  Color color = dice.pick(kCrops);
  const float stripe = (dice.chance(0.5F) ? x : y) * 10;
  color = mix(color, kLush, static_cast<int>(stripe) % 2 ? 0.2F : 0);
  const float growth = noise(u, v, 16, 4, 0.7F);
  color = mix(mix(color, kLush, (0.5F - growth) * 2.2F), kEarth, (growth - 0.58F) * 4);
  const float from_track = std::min(std::abs(x - column - 0.03F), std::abs(y - row - 0.03F));
  return mix(color, kEarth, 1.5F - from_track * 60);
}

}  // namespace

Backdrop::Backdrop(uint32_t seed, const Weather& weather) : Backdrop(Noise(seed), seed, weather) {}

Backdrop::Backdrop(const Noise& noise, uint32_t seed, const Weather& weather)
    : weather_(weather),
      fields_(9, 256, [&](float u, float v) { return paint_field(noise, seed, u, v); }),
      grain_(8, 11,
             [&](float u, float v) {
               return dim(0xFF, 0.5F + 2.2F * (noise(u, v, 16, 5, 1.15F) - 0.5F));
             }),
      clouds_(8, 9000, [&](float u, float v) {
        return dim(0xFF, (noise(u, v, 8, 5, 0.55F) + weather.cloud_cover - 1) * 4);
      }) {}

void Backdrop::draw(const Camera& camera, Raster& raster) const {
  const int width = raster.width(), height = raster.height();
  const float pixel_angle = 1 / focal_length(width, height);
  for (int y = 0; y < height; ++y) {
    const Vector middle = camera.forward + camera.up * ((height * 0.5F - y - 0.5F) * pixel_angle);
    const auto follow = [&](int x) {
      const Vector ray = middle + camera.right * ((x + 0.5F - width * 0.5F) * pixel_angle);
      const Vector unit = ray * (1 / ray.length());
      return unit.y < -1e-4F ? ground(camera, unit, pixel_angle) : Hit{sky(camera, unit)};
    };
    Hit from = follow(0);
    for (int x = 0; x < width; x += kSpan) {
      const Hit to = follow(x + kSpan);
      fill_span(from, to, std::min(kSpan, width - x), raster.row(y) + x);
      from = to;
    }
  }
}

Color Backdrop::sky(const Camera& camera, const Vector& ray) const {
  Color color = mix(weather_.haze, weather_.zenith, 1.3F * ray.y / (ray.y + 0.25F));
  // The layer curves down to the horizon, as the real one does.
  const float distance = kCloudBase / (ray.y + 0.08F);
  const uint32_t cloud = clouds_.level(0).value(clouds_.phase(camera.east + ray.x * distance),
                                                clouds_.phase(camera.north + ray.z * distance));
  const Color vapour = blend(kWhite, 0xD4DAE4, cloud * cloud >> 8);
  color = blend(color, vapour, cloud * share_of(ray.y * 7) >> 8);
  return mix(color, 0xFFFCEC, 0.006F / (1.004F - ray.dot(weather_.sun)));
}

Backdrop::Hit Backdrop::ground(const Camera& camera, const Vector& ray, float pixel_angle) const {
  const float slant = -1 / ray.y, distance = camera.altitude * slant;
  const double east = camera.east + ray.x * distance, north = camera.north + ray.z * distance;
  // Between a pixel's width on the ground and its far greater length.
  const float footprint = distance * pixel_angle * (1 + 0.3F * slant);
  const Color field = fields_.level(footprint).color(fields_.phase(east), fields_.phase(north));
  return {mix(field, weather_.haze, weather_.haze_at(distance)),
          static_cast<int>(share_of(1 - distance / kGrainReach)), grain_.phase(east),
          grain_.phase(north), footprint};
}

void Backdrop::fill_span(const Hit& from, const Hit& to, int count, Color* pixels) const {
  for (int x = 0; x < count; ++x) pixels[x] = blend(from.color, to.color, x * (kWhole / kSpan));
  const int depth = std::min(from.grain, to.grain) * kGrainDepth >> 8;
  if (depth == 0) return;
  const Texture::Level& grain = grain_.level(from.footprint);
  const Texture::Phase step_u = static_cast<int32_t>(to.u - from.u) / kSpan;
  const Texture::Phase step_v = static_cast<int32_t>(to.v - from.v) / kSpan;
  for (int x = 0; x < count; ++x) {
    const int value = static_cast<int>(grain.value(from.u + x * step_u, from.v + x * step_v));
    pixels[x] += ((value - 128) * depth >> 7) * 0x010101;
  }
}

}  // namespace tpu::vision::demo
