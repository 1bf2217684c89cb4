// A line is written for every inference, on a slow core, so it is put together in one string with
// integer arithmetic. That also keeps the locale out of it.
#include <charconv>
#include <cmath>

#include "plugins/vision/result.h"
#include "plugins/vision/text.h"

namespace tpu::vision {
namespace {

class Line {
 public:
  Line() { text_.reserve(512); }
  std::string take() { return std::move(text_); }

  Line& raw(std::string_view text) {
    text_ += text;
    return *this;
  }

  /// An integer, or a finite float with the fewest digits that read back the same.
  template <class Number>
  Line& exact(Number value) {
    char digits[32];
    text_.append(digits, std::to_chars(digits, std::end(digits), value).ptr);
    return *this;
  }

  /// To the nearest 1 / `unit`, a power of ten. JSON has no NaN or infinity, so they become 0.
  Line& rounded(double value, unsigned unit = 10000) {
    if (!std::isfinite(value)) value = 0;
    const double steps = std::fabs(value) * unit + 0.5;
    if (steps >= UINT32_MAX) return exact(value);
    const auto whole = static_cast<uint32_t>(steps);
    if (value < 0 && whole != 0) text_ += '-';
    exact(whole / unit);
    // Adding the unit keeps the fraction's leading zeros, behind a 1 that becomes the point.
    const size_t point = text_.size();
    exact(whole % unit + unit);
    text_[point] = '.';
    while (text_.size() > point + 2 && text_.back() == '0') text_.pop_back();
    return *this;
  }

  Line& quoted(std::string_view text) {
    text_ += '"';
    while (!text.empty()) {
      const size_t length = utf8_length(text);
      const auto first = static_cast<uint8_t>(text[0]);
      if (length == 0) {
        text_ += "\\ufffd";
      } else if (first < ' ') {
        text_ += first < 16 ? "\\u000" : "\\u001";
        text_ += "0123456789abcdef"[first % 16];
      } else {
        if (first == '"' || first == '\\') text_ += '\\';
        text_ += text.substr(0, length);
      }
      text.remove_prefix(length == 0 ? 1 : length);
    }
    return raw("\"");
  }

  template <class Item, class Write>
  Line& list(const std::vector<Item>& items, Write write) {
    text_ += '[';
    for (const Item& item : items) {
      if (&item != items.data()) text_ += ", ";
      write(*this, item);
    }
    return raw("]");
  }

  /// Opens a JSON object.
  Line& labelled(std::string_view label, int class_id) {
    return raw("{\"label\": ").quoted(label).raw(", \"class\": ").exact(class_id);
  }

 private:
  std::string text_;
};

void write_keypoint(Line& line, const Keypoint& point) {
  line.raw("[").rounded(point.x).raw(", ").rounded(point.y).raw(", ").rounded(point.score).raw("]");
}

void write_class(Line& line, const ClassScore& entry) {
  line.labelled(entry.label, entry.class_id).raw(", \"score\": ").rounded(entry.score).raw("}");
}

void write_box(Line& line, const Box& box) {
  line.raw("[").rounded(box.left).raw(", ").rounded(box.top).raw(", ");
  line.rounded(box.right).raw(", ").rounded(box.bottom).raw("]");
}

void write_object(Line& line, const Object& object) {
  line.labelled(object.label, object.class_id).raw(", \"score\": ").rounded(object.score);
  write_box(line.raw(", \"box\": "), object.box);
  if (object.track) line.raw(", \"track\": ").exact(*object.track);
  if (!object.keypoints.empty())
    line.raw(", \"keypoints\": ").list(object.keypoints, write_keypoint);
  if (!object.classes.empty()) line.raw(", \"classes\": ").list(object.classes, write_class);
  line.raw("}");
}

void write_area(Line& line, const ClassArea& entry) {
  // Six places, as one cell of a mask may be a few millionths of the frame.
  line.labelled(entry.label, entry.class_id).raw(", \"area\": ").rounded(entry.area, 1000000);
  line.raw("}");
}

void write_tensor(Line& line, const RawTensor& raw) {
  const Tensor& tensor = raw.description;
  line.raw("{\"name\": ").quoted(tensor.name).raw(", \"type\": ").quoted(to_string(tensor.type));
  line.raw(", \"shape\": ").list(tensor.shape, [](Line& out, int32_t size) { out.exact(size); });
  if (tensor.quantized()) {
    line.raw(", \"scale\": ").exact(tensor.scale());
    line.raw(", \"zero_point\": ").exact(tensor.zero_point());
  }
  line.raw(", \"bytes\": ").exact(raw.bytes.size()).raw("}");
}

}  // namespace

std::string to_json(const Result& result, std::string_view file) {
  Line line;
  line.raw("{");
  if (!file.empty()) line.raw("\"file\": ").quoted(file).raw(", ");
  line.raw("\"pts_ns\": ");
  if (result.pts_ns) {
    line.exact(*result.pts_ns);
  } else {
    line.raw("null");
  }
  line.raw(", \"width\": ").exact(result.width).raw(", \"height\": ").exact(result.height);
  line.raw(", \"backend\": ").quoted(to_string(result.backend));
  line.raw(", \"inference_ms\": ").rounded(result.inference_ms, 100);
  if (!result.regions.empty()) line.raw(", \"regions\": ").list(result.regions, write_box);
  switch (result.task) {
    case Task::kDetect:
    case Task::kPose:
      line.raw(", \"objects\": ").list(result.objects, write_object);
      break;
    case Task::kClassify:
      line.raw(", \"classes\": ").list(result.classes, write_class);
      break;
    case Task::kSegment:
      line.raw(", \"areas\": ").list(result.areas, write_area);
      break;
    case Task::kAuto:
    case Task::kRaw:
      line.raw(", \"tensors\": ").list(result.tensors, write_tensor);
      break;
  }
  return line.raw("}").take();
}

}  // namespace tpu::vision
