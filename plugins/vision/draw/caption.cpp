#include "plugins/vision/draw/caption.h"

#include <charconv>

namespace tpu::vision {
namespace {

constexpr std::string_view kEllipsis = "..";

}  // namespace

ShortText& ShortText::operator<<(std::string_view text) {
  size_ += text.copy(bytes_.data() + size_, bytes_.size() - size_);
  return *this;
}

ShortText& ShortText::operator<<(int number) {
  const auto [end, error] =
      std::to_chars(bytes_.data() + size_, bytes_.data() + bytes_.size(), number);
  if (error == std::errc()) size_ = end - bytes_.data();
  return *this;
}

Caption::Caption(Font& font, std::string_view text, const ShortText& suffix, int max_width)
    : font_(&font), suffix_(suffix) {
  const int fixed = 2 * padding() + font.width(suffix.view());
  const int room = (max_width & ~1) - fixed;
  text_ = font.fitting(text, room);
  cut_ = text_.size() < text.size();
  const int ellipsis = cut_ ? font.width(kEllipsis) : 0;
  if (cut_) text_ = font.fitting(text_, room - ellipsis);
  width_ = (fixed + font.width(text_) + ellipsis + 1) & ~1;
}

void Caption::draw(const Canvas& canvas, Point corner, const Shades& shades) const {
  canvas.fill(plate(corner), shades[0]);
  Point pen{corner.x + padding(), corner.y};
  for (const std::string_view part : {text_, cut_ ? kEllipsis : "", suffix_.view()}) {
    pen.x = font_->draw(canvas, pen, part, shades);
  }
}

}  // namespace tpu::vision
