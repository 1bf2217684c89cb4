#include "plugins/vision/draw/overlay.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "plugins/vision/draw/caption.h"
#include "plugins/vision/draw/mask_painter.h"

namespace tpu::vision {
namespace {

// More labels than this hide the picture, so the weaker objects get only their boxes.
constexpr size_t kMaxLabels = 48;
constexpr size_t kMaxListed = 10;
constexpr int kSmallestFont = 12;
constexpr std::pair<uint8_t, uint8_t> kBones[] = {
    {0, 1}, {0, 2},  {1, 3},  {2, 4},  {3, 5},   {4, 6},   {5, 6},   {5, 7},   {7, 9},
    {6, 8}, {8, 10}, {5, 11}, {6, 12}, {11, 12}, {11, 13}, {13, 15}, {12, 14}, {14, 16}};

int even(int value) { return value & ~1; }

int percent(float fraction) {
  return fraction > 0 ? static_cast<int>(std::lround(std::min(fraction, 1.0F) * 100)) : 0;
}

/// The nearest even pixel, or the frame's edge.
int snap(float fraction, int size) {
  return std::min(2 * static_cast<int>(std::lround(std::clamp(fraction, 0.0F, 1.0F) * size / 2)),
                  size);
}

bool is_visible(const Box& box) {
  return box.left <= box.right && box.top <= box.bottom && box.left < 1 && box.top < 1 &&
         box.right > 0 && box.bottom > 0;
}

bool is_visible(const Keypoint& point) {
  return point.seen() && point.x >= 0 && point.x <= 1 && point.y >= 0 && point.y <= 1;
}

struct Label {
  Caption caption;
  Point corner;
  const Shades* shades = nullptr;
};

}  // namespace

struct Overlay::State {
  explicit State(const FrameFormat& planned)
      : format(planned),
        scale(std::min(std::min(format.width, format.height), 4320)),
        thickness(std::max(2, even((scale + 120) / 240))),
        palette(format),
        masks(format, thickness) {}

  /// A font whose lines are `share` of the picture's shorter side.
  Font& font(float share) {
    const int height = std::max(kSmallestFont, even(static_cast<int>(scale * share)));
    return fonts.try_emplace(height, height).first->second;
  }
  Font& label_font() { return font(scale > 600 ? 0.034F : 0.042F); }
  const Shades& shades_of(const Object& object) const {
    return palette.of(object.track.value_or(object.class_id));
  }

  Rect pixels_of(const Box& box) const;
  Caption caption_of(std::string_view label, int class_id, std::optional<int> track, float score);
  Point place_label(const Caption& caption, const Rect& box, size_t placed) const;
  void draw_skeleton(const Canvas& canvas, const Object& object) const;
  void draw_objects(const Canvas& canvas, const std::vector<Object>& objects);
  void draw_lists(const Canvas& canvas, const Result& result, int top);
  Caption largest_caption(std::string_view text, std::initializer_list<float> shares);

  FrameFormat format;
  int scale, thickness;
  Palette palette;
  MaskPainter masks;
  std::map<int, Font> fonts;
  std::array<Label, kMaxLabels> labels;
};

Rect Overlay::State::pixels_of(const Box& box) const {
  const int left = std::min(snap(box.left, format.width), even(format.width - thickness));
  const int top = std::min(snap(box.top, format.height), even(format.height - thickness));
  return {left, top, std::max(snap(box.right, format.width), left + thickness),
          std::max(snap(box.bottom, format.height), top + thickness)};
}

Caption Overlay::State::caption_of(std::string_view label, int class_id, std::optional<int> track,
                                   float score) {
  ShortText suffix;
  if (!Font::can_show(label)) {
    label = "class ";
    suffix << class_id;
  }
  if (track) suffix << " #" << *track;
  suffix << " " << percent(score) << "%";
  // Of a list of synonyms, the first is enough.
  return {label_font(), label.substr(0, label.find(", ", 1)), suffix, format.width * 3 / 4};
}

/// Above the box if there is room that no better label has taken, else below or inside it.
Point Overlay::State::place_label(const Caption& caption, const Rect& box, size_t placed) const {
  const int x = even(std::max(0, std::min(box.left, format.width - caption.width())));
  const int lowest = even(std::max(0, format.height - caption.height()));
  const int usual =
      std::min(box.top >= caption.height() ? box.top - caption.height() : box.top, lowest);
  for (const int y : {usual, even(box.bottom), box.top}) {
    const auto in_the_way = [&](const Label& other) {
      return other.caption.plate(other.corner).overlaps(caption.plate({x, y}));
    };
    if (y <= lowest && std::none_of(labels.begin(), labels.begin() + placed, in_the_way)) {
      return {x, y};
    }
  }
  return {x, usual};
}

void Overlay::State::draw_skeleton(const Canvas& canvas, const Object& object) const {
  const std::vector<Keypoint>& points = object.keypoints;
  const auto pixel = [&](const Keypoint& point) {
    return Point{snap(point.x, format.width), snap(point.y, format.height)};
  };
  if (points.size() == kPersonKeypoints) {
    for (const auto& [from, to] : kBones) {
      if (!is_visible(points[from]) || !is_visible(points[to])) continue;
      canvas.line(pixel(points[from]), pixel(points[to]), thickness, shades_of(object)[0]);
    }
  }
  for (const Keypoint& point : points) {
    if (is_visible(point)) canvas.disc(pixel(point), thickness * 3 / 2, palette.white());
  }
}

// Drawn worst first, so that the best lies on top; and labels last, so that no box crosses one.
void Overlay::State::draw_objects(const Canvas& canvas, const std::vector<Object>& objects) {
  for (auto object = objects.rbegin(); object != objects.rend(); ++object) {
    if (is_visible(object->box)) {
      const Rect box = pixels_of(object->box);
      canvas.outline(box, thickness, shades_of(*object)[0]);
      // A dark inner edge keeps a light box visible against sky and snow.
      canvas.without_chroma().outline(box.inset(thickness), thickness / 2, palette.black());
    }
    draw_skeleton(canvas, *object);
  }
  size_t placed = 0;
  for (const Object& object : objects) {
    if (placed == labels.size()) break;
    if (!is_visible(object.box)) continue;
    const Caption caption = caption_of(object.label, object.class_id, object.track, object.score);
    labels[placed] = {caption, place_label(caption, pixels_of(object.box), placed),
                      &shades_of(object)};
    ++placed;
  }
  while (placed > 0) {
    const Label& label = labels[--placed];
    label.caption.draw(canvas, label.corner, *label.shades);
  }
}

/// A classifier's classes, or a segmentation's legend, down the left side.
void Overlay::State::draw_lists(const Canvas& canvas, const Result& result, int top) {
  const auto list = [&](const std::string& label, int class_id, float value, const Shades& shades) {
    const Caption caption = caption_of(label, class_id, std::nullopt, value);
    if (top + caption.height() > format.height) return;
    caption.draw(canvas, {even(format.width / 20), top}, shades);
    top += caption.height() + thickness;
  };
  for (size_t i = 0; i < std::min(result.classes.size(), kMaxListed); ++i) {
    const ClassScore& entry = result.classes[i];
    list(entry.label, entry.class_id, entry.score,
         i == 0 ? palette.of(entry.class_id) : palette.neutral());
  }
  for (size_t i = 0; i < std::min(result.areas.size(), kMaxListed); ++i) {
    const ClassArea& entry = result.areas[i];
    if (!entry.background)
      list(entry.label, entry.class_id, entry.area, palette.of(entry.class_id));
  }
}

/// In the first of the sizes at which the text fits the safe area, else cut short in the last.
Caption Overlay::State::largest_caption(std::string_view text,
                                        std::initializer_list<float> shares) {
  Caption caption;
  for (const float share : shares) {
    caption = Caption(font(share), text, {}, format.width * 9 / 10);
    if (!caption.is_cut()) break;
  }
  return caption;
}

Overlay::Overlay(const FrameFormat& format) {
  check_size(format);
  state_ = std::make_unique<State>(format);
  state_->label_font();
}

Overlay::Overlay(Overlay&&) noexcept = default;
Overlay& Overlay::operator=(Overlay&&) noexcept = default;
Overlay::~Overlay() = default;

void Overlay::draw(const Frame& frame, const Result& result) {
  const FrameFormat& format = state_->format;
  check_frame(frame, format);
  const Canvas canvas(frame);
  state_->masks.draw(canvas, result, state_->palette);
  state_->draw_objects(canvas, result.objects);
  int top = even(format.height / 20);
  if (result.backend == Backend::kSim) {
    const Caption badge(state_->label_font(), "SIMULATED CORAL", {}, format.width * 9 / 10);
    badge.draw(canvas, {even(format.width / 20), top}, state_->palette.warning());
    top += badge.height() + state_->thickness;
  }
  state_->draw_lists(canvas, result, top);
}

void Overlay::draw_status(const Frame& frame, std::string_view text) {
  const FrameFormat& format = state_->format;
  check_frame(frame, format);
  if (text.empty()) return;
  const Caption caption = state_->largest_caption(text, {0.05F, 0.042F, 0.034F});
  const int top = std::max(0, format.height * 92 / 100 - caption.height());
  caption.draw(Canvas(frame), {even(format.width / 20 + 1), even(top)}, state_->palette.neutral());
}

void Overlay::draw_notice(const Frame& frame, std::string_view text) {
  const FrameFormat& format = state_->format;
  check_frame(frame, format);
  if (text.empty()) return;
  const Caption caption = state_->largest_caption(text, {0.125F, 0.08F, 0.05F, 0.034F});
  const Point corner{even((format.width - caption.width()) / 2),
                     even((format.height - caption.height()) / 2)};
  caption.draw(Canvas(frame), corner, state_->palette.neutral());
}

}  // namespace tpu::vision
