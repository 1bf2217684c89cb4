#include "plugins/vision/demo/weather.h"

#include "plugins/vision/demo/dice.h"

namespace tpu::vision::demo {

Weather::Weather(uint32_t seed) {
  Dice dice(seed, 0x5C1E5);
  const float elevation = dice.between(0.45F, 1);
  sun = bearing(dice.between(0, kTurn)) * std::cos(elevation) + kUp * std::sin(elevation);
  zenith = mix(0x2462C4, 0x4A8AD8, dice.between(0, 1));
  haze = mix(0xC2D8EC, 0xE2DCD0, dice.between(0, 1));
  visibility = dice.between(350, 700);
  cloud_cover = dice.between(0.35F, 0.58F);
}

}  // namespace tpu::vision::demo
