#include "plugins/vision/frame/layout.h"

#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

constexpr Layout planar(int u_plane, int v_plane, int shift_x, int shift_y) {
  return {ColorModel::kYuv,
          {{{}, {u_plane, 0, 1, shift_x, shift_y}, {v_plane, 0, 1, shift_x, shift_y}}}};
}

constexpr Layout semi_planar(int u, int v) {
  return {ColorModel::kYuv, {{{}, {1, u, 2, 1, 1}, {1, v, 2, 1, 1}}}};
}

constexpr Layout packed_yuv(int y, int u, int v) {
  return {ColorModel::kYuv, {{{0, y, 2}, {0, u, 4, 1}, {0, v, 4, 1}}}};
}

constexpr Layout packed_rgb(int r, int g, int b, int step) {
  return {ColorModel::kRgb, {{{0, g, step}, {0, b, step}, {0, r, step}}}};
}

// In the order of PixelFormat.
constexpr Layout kLayouts[] = {
    planar(1, 2, 1, 1),     planar(2, 1, 1, 1),     planar(1, 2, 1, 0),
    planar(1, 2, 0, 0),     semi_planar(0, 1),      semi_planar(1, 0),
    packed_yuv(0, 1, 3),    packed_yuv(1, 0, 2),    Layout{},
    packed_rgb(0, 1, 2, 3), packed_rgb(2, 1, 0, 3), packed_rgb(0, 1, 2, 4),
    packed_rgb(2, 1, 0, 4), packed_rgb(1, 2, 3, 4), packed_rgb(3, 2, 1, 4)};

// In the order of ColorMatrix.
constexpr double kRedShares[] = {0.299, 0.2126, 0.2627, 0.212, 0.30};
constexpr double kBlueShares[] = {0.114, 0.0722, 0.0593, 0.087, 0.11};

}  // namespace

const Layout& layout_of(PixelFormat pixels) { return kLayouts[static_cast<size_t>(pixels)]; }

void check_size(const FrameFormat& format) {
  if (format.width < 1 || format.height < 1 || format.width > kMaxPictureSide ||
      format.height > kMaxPictureSide) {
    fail(ErrorCode::kInvalidArgument, "a frame of ", format.width, "x", format.height,
         " cannot be used: each side must be from 1 to ", kMaxPictureSide, " pixels");
  }
}

void check_frame(const Frame& frame, const FrameFormat& planned) {
  if (frame.format.pixels != planned.pixels || frame.format.width != planned.width ||
      frame.format.height != planned.height) {
    fail(ErrorCode::kInvalidArgument, "a frame of ", frame.format.width, "x", frame.format.height,
         " differs in size or pixel format from the ", planned.width, "x", planned.height,
         " that was set up; set up again when the format changes");
  }
  for (const Channel& channel : layout_of(planned.pixels).channels) {
    if (!frame.planes[channel.plane]) {
      fail(ErrorCode::kInvalidArgument, "the frame has no pixels for its plane ", channel.plane);
    }
  }
}

YuvEncoding::YuvEncoding(const FrameFormat& format)
    : red(kRedShares[static_cast<size_t>(format.matrix)]),
      green(1 - red - kBlueShares[static_cast<size_t>(format.matrix)]),
      blue(kBlueShares[static_cast<size_t>(format.matrix)]),
      black(format.full_range ? 0 : 16),
      luma_span(format.full_range ? 1 : 219 / 255.0),
      chroma_span(format.full_range ? 1 : 224 / 255.0) {}

}  // namespace tpu::vision
