// For a tile of the model's own size. Nothing is mixed, so RGB is a plain copy, and a pixel of YUV
// is four look-ups and no branch.

#include <algorithm>
#include <array>
#include <memory>

#include "plugins/vision/frame/row_sampler.h"
#include "plugins/vision/frame/staged_rows.h"

namespace tpu::vision {
namespace {

/// A chroma sample chooses where in `clamped` a colour's ramp starts, and luma how far along it.
class ColorRamps {
 public:
  explicit ColorRamps(const YuvToRgb& k) {
    for (int i = 0; i < std::ssize(clamped_); ++i) clamped_[i] = std::clamp(i - kZero, 0, 255);
    const auto ramp = [&](int c, int factor) {
      return &clamped_[kZero + YuvToRgb::term(c, factor)];
    };
    for (int i = 0; i < 256; ++i) {
      luma_[i] = YuvToRgb::term(i - k.black, k.luma);
      u_[i] = {ramp(i - 128, k.blue_u), YuvToRgb::term(i - 128, k.green_u)};
      v_[i] = {ramp(i - 128, k.red_v), ramp(i - 128, k.green_v)};
    }
  }
  ColorRamps(const ColorRamps&) = delete;
  ColorRamps& operator=(const ColorRamps&) = delete;

  /// Makes two pixels for each chroma sample. The steps are from one sample to the next, in bytes.
  template <int kLumaStep, int kChromaStep>
  [[gnu::noinline]] void convert(const uint8_t* y, const uint8_t* u, const uint8_t* v, int pairs,
                                 uint8_t* rgb) const {
#pragma GCC unroll 8
    for (const uint8_t* const end = rgb + 6 * pairs; rgb != end; rgb += 6) {
      const ByU& by_u = u_[*u];
      const ByV& by_v = v_[*v];
      const uint8_t *red = by_v.red, *green = by_v.green + by_u.green_shift, *blue = by_u.blue;
      for (int pixel = 0; pixel < 2; ++pixel, y += kLumaStep) {
        const int luma = luma_[*y];
        rgb[3 * pixel] = red[luma];
        rgb[3 * pixel + 1] = green[luma];
        rgb[3 * pixel + 2] = blue[luma];
      }
      u += kChromaStep;
      v += kChromaStep;
    }
  }

 private:
  static constexpr int kZero = 384;  // no sum of terms is further below 0, or above 255

  struct ByU {
    const uint8_t* blue;
    int green_shift;
  };
  struct ByV {
    const uint8_t *red, *green;
  };

  std::array<int, 256> luma_;
  std::array<ByU, 256> u_;
  std::array<ByV, 256> v_;
  std::array<uint8_t, 256 + 2 * kZero> clamped_;
};

template <int kLumaStep, int kChromaStep>
class UnscaledSampler final : public RowSampler {
 public:
  explicit UnscaledSampler(const Sampling& sampling)
      : rows_(sampling), ramps_(YuvToRgb(sampling.format)), width_(sampling.format.width) {
    const Layout& layout = layout_of(sampling.format.pixels);
    for (size_t c = 0; c < first_.size(); ++c) first_[c] = rows_.sample(layout.channels[c], 0);
  }

  void start_frame() override { rows_.forget(); }
  void sample(const Frame& frame, Neighbours row, uint8_t* out) override {
    rows_.load(frame, row, mix_bytes);
    ramps_.convert<kLumaStep, kChromaStep>(first_[0], first_[1], first_[2], width_ / 2, out);
  }

 private:
  StagedRows rows_;
  ColorRamps ramps_;
  int width_;
  std::array<const uint8_t*, 3> first_{};
};

class CopyingSampler final : public RowSampler {
 public:
  void sample(const Frame& frame, Neighbours row, uint8_t* out) override {
    std::copy_n(frame.planes[0] + row.first * frame.strides[0], 3 * frame.format.width, out);
  }
};

}  // namespace

std::unique_ptr<RowSampler> make_unscaled_sampler(const Sampling& sampling) {
  if (sampling.unscaled && sampling.format.pixels == PixelFormat::kRgb)
    return std::make_unique<CopyingSampler>();
  const Channel& chroma = layout_of(sampling.format.pixels).channels[1];
  if (!sampling.unscaled || sampling.first_channel_only || chroma.shift_x == 0 ||
      sampling.format.width % 2 != 0) {
    return nullptr;
  }
  if (chroma.step == 1) return std::make_unique<UnscaledSampler<1, 1>>(sampling);
  if (chroma.step == 2) return std::make_unique<UnscaledSampler<1, 2>>(sampling);
  return std::make_unique<UnscaledSampler<2, 4>>(sampling);
}

}  // namespace tpu::vision
