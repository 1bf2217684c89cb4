#include "plugins/vision/draw/mask_painter.h"

#include <algorithm>

namespace tpu::vision {
namespace {

constexpr int16_t kNothing = -1;
constexpr int kDotPitch = 8;  // in cells

/// The mask's cell under a fraction of the frame, or -1.
int mask_index(float fraction, float scale, float offset, int size) {
  const float index = (fraction - offset) / scale * size;
  return index >= 0 && index < size ? static_cast<int>(index) : -1;
}

float centre_of(int index, int cell, int size) {
  return (index * cell + std::min((index + 1) * cell, size)) * 0.5F / size;
}

}  // namespace

MaskPainter::MaskPainter(const FrameFormat& format, int cell)
    : format_(format), cell_(cell), mask_columns_((format.width + cell - 1) / cell) {
  for (auto& row : rows_) row.resize(mask_columns_.size() + 2, kNothing);
}

void MaskPainter::read_row(const Mask& mask, int row, std::vector<int16_t>& classes) const {
  const int y = row * cell_ >= format_.height
                    ? -1
                    : mask_index(centre_of(row, cell_, format_.height), mask.placement.scale_y,
                                 mask.placement.offset_y, mask.height);
  if (y < 0) return std::fill(classes.begin(), classes.end(), kNothing);
  const uint8_t* const cells = &mask.classes[static_cast<size_t>(y) * mask.width];
  int16_t* out = &classes[1];
  for (const int x : mask_columns_) *out++ = x < 0 ? kNothing : shown_[cells[x]];
}

void MaskPainter::draw(const Canvas& canvas, const Result& result, const Palette& palette) {
  const Mask& mask = result.mask;
  if (result.areas.empty() || mask.width < 1 || mask.height < 1 ||
      mask.classes.size() / mask.width < static_cast<size_t>(mask.height)) {
    return;
  }
  shown_.fill(kNothing);
  for (const ClassArea& area : result.areas) {
    if (!area.background && static_cast<size_t>(area.class_id) < shown_.size())
      shown_[area.class_id] = area.class_id;
  }
  const int columns = static_cast<int>(mask_columns_.size());
  for (int x = 0; x < columns; ++x) {
    mask_columns_[x] = mask_index(centre_of(x, cell_, format_.width), mask.placement.scale_x,
                                  mask.placement.offset_x, mask.width);
  }

  auto& [above, here, below] = rows_;
  std::fill(here.begin(), here.end(), kNothing);
  read_row(mask, 0, below);
  for (int y = 0; y * cell_ < format_.height; ++y) {
    std::rotate(rows_.begin(), rows_.begin() + 1, rows_.end());
    read_row(mask, y + 1, below);
    const int dot_column = y % (kDotPitch / 2) == 0 ? y % kDotPitch : -1;
    for (int x = 1; x <= columns; ++x) {
      const int16_t id = here[x];
      if (id == kNothing) continue;
      const bool edge = here[x - 1] != id || here[x + 1] != id || above[x] != id || below[x] != id;
      if (edge || x % kDotPitch == dot_column) {
        canvas.fill({(x - 1) * cell_, y * cell_, x * cell_, (y + 1) * cell_}, palette.of(id)[0]);
      }
    }
  }
}

}  // namespace tpu::vision
