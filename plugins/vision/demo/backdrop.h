#pragma once

#include "plugins/vision/demo/raster.h"
#include "plugins/vision/demo/texture.h"
#include "plugins/vision/demo/weather.h"

namespace tpu::vision::demo {

/// The flat ground and the sky. Rays are followed only every few pixels, and the colours between
/// them are blended; the grain of the grass alone is looked up for every pixel.
class Backdrop {
 public:
  Backdrop(uint32_t seed, const Weather& weather);

  /// Writes every pixel.
  void draw(const Camera& camera, Raster& raster) const;

 private:
  /// Where one ray ends.
  struct Hit {
    Color color = 0;
    int grain = 0;  // how strongly it shows, out of kWhole
    Texture::Phase u = 0, v = 0;
    float footprint = 0;
  };

  Backdrop(const Noise& noise, uint32_t seed, const Weather& weather);
  Color sky(const Camera& camera, const Vector& ray) const;
  Hit ground(const Camera& camera, const Vector& ray, float pixel_angle) const;
  void fill_span(const Hit& from, const Hit& to, int count, Color* pixels) const;

  Weather weather_;
  Texture fields_, grain_, clouds_;
};

}  // namespace tpu::vision::demo
