#include "app/drone-feed/search/pixels.h"

#include <turbojpeg.h>

#include <algorithm>
#include <vector>

namespace tpu::feed {
namespace {

constexpr int kFractionBits = 12, kNoChroma = 128;

/// One of JPEG's components as a sum of a frame's Y, U and V, in fixed point.
struct Mixture {
  int luma, blue, red, rest;

  int of_chroma(int u, int v) const { return blue * u + red * v + rest; }
};

/// JPEG has BT.601's colours, at full range.
std::array<Mixture, 3> jpeg_mixtures(const GstVideoColorimetry& colours) {
  const auto jpeg_of = [&](const Levels& yuv) {
    const auto [red, green, blue] = rgb_of(yuv, colours);
    const double luma = 0.299 * red + 0.587 * green + 0.114 * blue;
    return Levels{luma, kNoChroma + (blue - luma) / 1.772, kNoChroma + (red - luma) / 1.402};
  };
  const auto fixed = [](double value) { return static_cast<int>(value * (1 << kFractionBits)); };
  const Levels none = jpeg_of({}), y = jpeg_of({1, 0, 0}), u = jpeg_of({0, 1, 0}),
               v = jpeg_of({0, 0, 1});
  std::array<Mixture, 3> mixtures{};
  for (size_t i = 0; i < mixtures.size(); ++i) {
    mixtures[i] = {fixed(y[i] - none[i]), fixed(u[i] - none[i]), fixed(v[i] - none[i]),
                   fixed(none[i] + 0.5)};
  }
  return mixtures;
}

uint8_t whole_level(int fixed) { return std::clamp(fixed >> kFractionBits, 0, 255); }

/// JPEG's three planes of 4:2:0, with even sides. The way through RGB takes twice as long.
std::vector<uint8_t> jpeg_planes(const GstVideoFrame& frame) {
  const Samples y(frame, 0), u(frame, 1), v(frame, 2);
  const int across = (y.width + 1) / 2, down = (y.height + 1) / 2;
  const ptrdiff_t cells = ptrdiff_t{across} * down;
  std::vector<uint8_t> planes(6 * cells);
  const auto [luma, blue, red] = jpeg_mixtures(frame.info.colorimetry);
  const ptrdiff_t chroma_step = u.step * 2 >> frame.info.finfo->w_sub[1];
  for (int row = 0; row < down; ++row) {
    const ptrdiff_t chroma_row = 2 * row >> frame.info.finfo->h_sub[1];
    const uint8_t *us = u.first + chroma_row * u.stride, *vs = v.first + chroma_row * v.stride;
    const uint8_t* upper = y.first + 2 * y.stride * row;
    const uint8_t* lower = 2 * row + 1 < y.height ? upper + y.stride : upper;
    uint8_t* lumas = &planes[4 * ptrdiff_t{across} * row];
    uint8_t* chromas = &planes[4 * cells + ptrdiff_t{across} * row];
    for (int x = 0; x < y.width; x += 2, us += chroma_step, vs += chroma_step, ++chromas) {
      const int cb = *us, cr = *vs, tint = luma.of_chroma(cb, cr);
      const ptrdiff_t left = x * y.step, right = x + 1 < y.width ? left + y.step : left;
      lumas[x] = whole_level(luma.luma * upper[left] + tint);
      lumas[x + 1] = whole_level(luma.luma * upper[right] + tint);
      lumas[x + 2 * across] = whole_level(luma.luma * lower[left] + tint);
      lumas[x + 2 * across + 1] = whole_level(luma.luma * lower[right] + tint);
      chromas[0] = whole_level(blue.of_chroma(cb, cr));
      chromas[cells] = whole_level(red.of_chroma(cb, cr));
    }
  }
  return planes;
}

/// As RGB, from that in any order, or from grey.
std::vector<uint8_t> packed_rgb(const GstVideoFrame& frame) {
  std::vector<uint8_t> pixels(size_t{3} * frame.info.width * frame.info.height);
  for (guint i = 0; i < 3; ++i) {
    const Samples from(frame, i % frame.info.finfo->n_components);
    for (ptrdiff_t y = 0, at = i; y < from.height; ++y)
      for (int x = 0; x < from.width; ++x, at += 3)
        pixels[at] = from.first[y * from.stride + x * from.step];
  }
  return pixels;
}

}  // namespace

Levels rgb_of(const Levels& yuv, const GstVideoColorimetry& colours) {
  double red = 0, blue = 0;  // their shares of the luma
  if (!gst_video_color_matrix_get_Kr_Kb(colours.matrix, &red, &blue))
    gst_video_color_matrix_get_Kr_Kb(GST_VIDEO_COLOR_MATRIX_BT601, &red, &blue);
  const bool is_full = colours.range == GST_VIDEO_COLOR_RANGE_0_255;
  const double y = is_full ? yuv[0] : (yuv[0] - 16) * 255 / 219,
               gain = is_full ? 2 : 2 * 255.0 / 224;
  const double r = y + gain * (1 - red) * (yuv[2] - kNoChroma);
  const double b = y + gain * (1 - blue) * (yuv[1] - kNoChroma);
  return {r, (y - red * r - blue * b) / (1 - red - blue), b};
}

std::string to_jpeg(const Frame& frame, int quality) {
  const MappedPicture picture(frame, GST_MAP_READ);
  const GstVideoInfo& video = picture.planes.info;
  const std::unique_ptr<void, int (*)(tjhandle)> encoder(tjInitCompress(), tjDestroy);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  const auto from_rgb = [&](const void* pixels, int stride) {
    return tjCompress2(encoder.get(), static_cast<const uint8_t*>(pixels), video.width, stride,
                       video.height, TJPF_RGB, &bytes, &size, TJSAMP_420, quality, 0);
  };
  int status = 0;
  if (GST_VIDEO_INFO_IS_YUV(&video)) {
    status = tjCompressFromYUV(encoder.get(), jpeg_planes(picture.planes).data(), video.width, 1,
                               video.height, TJSAMP_420, &bytes, &size, quality, 0);
  } else if (GST_VIDEO_INFO_FORMAT(&video) == GST_VIDEO_FORMAT_RGB) {
    status = from_rgb(picture.planes.data[0], video.stride[0]);
  } else {
    status = from_rgb(packed_rgb(picture.planes).data(), 0);
  }
  const std::unique_ptr<unsigned char, void (*)(unsigned char*)> owner(bytes, tjFree);
  if (status != 0) fail(ErrorCode::kIo, "cannot make a JPEG: ", tjGetErrorStr2(encoder.get()));
  return {bytes, bytes + size};
}

}  // namespace tpu::feed
