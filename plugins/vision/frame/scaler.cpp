#include "plugins/vision/frame/scaler.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "plugins/vision/frame/row_sampler.h"
#include "plugins/vision/frame/row_smoother.h"
#include "plugins/vision/frame/tensor_writer.h"
#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

// Keeps the bytes of any tensor within a 32-bit size_t.
constexpr int kMaxTensorSide = 16384;

struct Range {
  int begin = 0, size = 0;

  int end() const { return begin + size; }
};

/// Along x or y: which pixels of the frame go to which of the tensor.
struct Axis {
  int frame_size, tensor_size;
  Range source{0, frame_size}, target{0, tensor_size};

  bool unscaled() const { return source.size == frame_size && target.size == frame_size; }
  double zoom() const { return static_cast<double>(tensor_size) / frame_size; }
  double scale() const { return double{1} * source.size / target.size * zoom(); }
  double offset() const {
    return (source.begin - double{1} * target.begin * source.size / target.size) / frame_size;
  }
};

Range centred(double size, int within) {
  const int rounded = std::clamp(static_cast<int>(std::lround(size)), 1, within);
  return {(within - rounded) / 2, rounded};
}

void apply_fit(Fit fit, Axis& x, Axis& y) {
  const auto [least, most] = std::minmax({x.zoom(), y.zoom()});
  for (Axis* axis : {&x, &y}) {
    if (fit == Fit::kLetterbox) axis->target = centred(axis->frame_size * least, axis->tensor_size);
    if (fit == Fit::kCrop) axis->source = centred(axis->tensor_size / most, axis->frame_size);
  }
}

/// At each pixel's centre, and at its edges too if `smooth`.
std::vector<Neighbours> neighbours_along(const Axis& axis, bool smooth) {
  const int64_t from = axis.source.size, to = axis.target.size, unit = kFullWeight;
  std::vector<Neighbours> all;
  for (int64_t half = smooth ? 0 : 1; half <= 2 * to; half += smooth ? 1 : 2) {
    const int64_t centre = (half * from * unit + to) / (2 * to) - unit / 2;
    const int64_t position = std::clamp<int64_t>(centre, 0, (from - 1) * unit);
    all.push_back({axis.source.begin + static_cast<int>(position / unit),
                   static_cast<uint32_t>(position % unit)});
  }
  return all;
}

void snap_to_pixels(std::vector<Neighbours>& all) {
  for (Neighbours& each : all) each = {each.weight < kFullWeight / 2 ? each.first : each.second()};
}

void check_tensor(const TensorFormat& tensor) {
  if (tensor.width < 1 || tensor.height < 1 || tensor.width > kMaxTensorSide ||
      tensor.height > kMaxTensorSide) {
    fail(ErrorCode::kUnsupported, "the model takes a picture of ", tensor.width, "x", tensor.height,
         ", but each side must be from 1 to ", kMaxTensorSide, " pixels");
  }
  if (tensor.channels != 1 && tensor.channels != 3) {
    fail(ErrorCode::kUnsupported, "the model takes a picture of ", tensor.channels,
         " channels, but only 1 (grey) and 3 (RGB) can be made from video");
  }
}

/// The full-range value of each byte that the sampler makes.
std::array<uint8_t, 256> sampled_levels(const Sampling& sampling) {
  const bool stored_luma =
      sampling.first_channel_only && layout_of(sampling.format.pixels).model == ColorModel::kYuv;
  const YuvToRgb k(sampling.format);
  std::array<uint8_t, 256> levels{};
  for (int i = 0; i < 256; ++i) {
    levels[i] = stored_luma ? std::clamp(YuvToRgb::term(i - k.black, k.luma), 0, 255) : i;
  }
  return levels;
}

std::unique_ptr<RowSampler> make_sampler(const Sampling& sampling, CodePath path) {
  if (path == CodePath::kBest) {
    for (const auto make :
         {make_unscaled_sampler, make_armv6_sampler, make_neon_sampler, make_avx2_sampler}) {
      if (auto sampler = make(sampling)) return sampler;
    }
  }
  return make_portable_sampler(sampling);
}

/// With BT.601's weights, as training tools make grey pictures.
void rgb_to_luma(const uint8_t* rgb, int count, uint8_t* luma) {
  for (int i = 0; i < count; ++i, rgb += 3) {
    luma[i] = (77 * rgb[0] + 150 * rgb[1] + 29 * rgb[2] + 128) >> 8;
  }
}

}  // namespace

struct Scaler::Plan {
  FrameFormat format;
  Axis x, y;
  std::vector<Neighbours> rows;
  std::unique_ptr<RowSampler> sampler;
  TensorWriter writer;
  bool luma_from_rgb;
  std::vector<uint8_t> spare_row;
  std::optional<RowSmoother> smoother;
};

Scaler::Scaler(const FrameFormat& frame, const TensorFormat& tensor, Fit fit, CodePath path) {
  check_size(frame);
  check_tensor(tensor);
  Axis x{frame.width, tensor.width}, y{frame.height, tensor.height};
  apply_fit(fit, x, y);
  if (tensor.bars_after) x.target.begin = y.target.begin = 0;

  const ColorModel model = layout_of(frame.pixels).model;
  const bool one_channel = model == ColorModel::kGray || tensor.channels == 1;
  const bool luma_from_rgb = one_channel && model == ColorModel::kRgb;
  const bool smooth =
      tensor.smooth && (x.source.size >= 2 * x.target.size || y.source.size >= 2 * y.target.size);
  const bool nearest =
      tensor.nearest && !smooth && x.source.size > x.target.size && y.source.size > y.target.size;
  Sampling sampling{frame, neighbours_along(x, smooth), one_channel && !luma_from_rgb,
                    x.unscaled() && y.unscaled(), nearest};
  std::vector<Neighbours> rows = neighbours_along(y, smooth);
  if (nearest) {
    snap_to_pixels(sampling.columns);
    snap_to_pixels(rows);
  }
  plan_ = std::make_unique<Plan>(
      Plan{frame, x, y, std::move(rows), make_sampler(sampling, path),
           TensorWriter(tensor, one_channel ? 1 : 3, sampled_levels(sampling)), luma_from_rgb,
           std::vector<uint8_t>(3 * sampling.columns.size())});
  if (smooth) plan_->smoother.emplace(sampling);
}

Scaler::Scaler(Scaler&&) noexcept = default;
Scaler& Scaler::operator=(Scaler&&) noexcept = default;
Scaler::~Scaler() = default;

void Scaler::scale(const Frame& frame, std::span<uint8_t> tensor) {
  const TensorWriter& writer = plan_->writer;
  check_frame(frame, plan_->format);
  if (tensor.size() != writer.tensor_bytes()) {
    fail(ErrorCode::kInvalidArgument, "the picture takes ", writer.tensor_bytes(),
         " bytes, but its tensor has ", tensor.size());
  }
  const Range columns = plan_->x.target, rows = plan_->y.target;
  const int width = plan_->x.tensor_size, height = plan_->y.tensor_size;
  uint8_t* const out = tensor.data();
  uint8_t* const spare = plan_->spare_row.data();

  plan_->sampler->start_frame();
  writer.write_border(0, 0, rows.begin * width, out);
  for (int y = rows.begin; y < rows.end(); ++y) {
    uint8_t* const row = writer.row_buffer(out, columns.begin, y, spare);
    uint8_t* const sampled = plan_->luma_from_rgb ? spare : row;
    if (plan_->smoother) {
      plan_->smoother->sample(*plan_->sampler, frame, plan_->rows, y - rows.begin, sampled);
    } else {
      plan_->sampler->sample(frame, plan_->rows[y - rows.begin], sampled);
    }
    if (plan_->luma_from_rgb) rgb_to_luma(spare, columns.size, row);
    writer.write_border(0, y, columns.begin, out);
    writer.write(row, columns.begin, y, columns.size, out);
    writer.write_border(columns.end(), y, width - columns.end(), out);
  }
  writer.write_border(0, rows.end(), (height - rows.end()) * width, out);
}

Placement Scaler::placement() const {
  const Axis &x = plan_->x, &y = plan_->y;
  return {static_cast<float>(x.scale()), static_cast<float>(y.scale()),
          static_cast<float>(x.offset()), static_cast<float>(y.offset())};
}

}  // namespace tpu::vision
