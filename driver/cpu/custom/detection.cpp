// TFLite_Detection_PostProcess. It runs on every frame of an SSD, so it compares scores as they are
// stored, sorts nothing, and decodes only the boxes that suppression reaches.
#include <cfloat>
#include <cstring>

#include "driver/cpu/kernels.h"
#include "driver/cpu/support/arithmetic.h"
#include "driver/cpu/support/elements.h"

namespace tpu::cpu {
namespace {

constexpr double kMostDetections = 1 << 16;
constexpr size_t kUsualDetectionsPerClass = 100;  // TensorFlow Lite's default

struct Box {
  float area() const { return (bottom - top) * (right - left); }

  float top, left, bottom, right;
};

float overlap(const Box& a, const Box& b) {
  if (a.area() <= 0 || b.area() <= 0) return 0;
  const float height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  const float width = std::min(a.right, b.right) - std::max(a.left, b.left);
  const float shared = std::max(height, 0.0F) * std::max(width, 0.0F);
  return shared / (a.area() + b.area() - shared);
}

class BoxDecoder {
 public:
  explicit BoxDecoder(const Node& node)
      : codes_(node.input(0)), anchors_(node.input(2)), pitch_(node.input(0).depth()) {
    size_t next = 0;
    for (const char* key : {"y_scale", "x_scale", "h_scale", "w_scale"})
      scales_[next++] = static_cast<float>(node.custom_option(key, FLT_MIN, FLT_MAX));
    if (!node.input(0).is_byte()) return;
    const ByteReader bytes(node.input(0));
    stored_ = node.input(0).read();
    growths_ = node.allocate<double>(2 * 256);
    for (size_t i = 0; i < 2 * 256; ++i) growths_[i] = growth(i / 256, bytes.real(i % 256));
  }

  Box operator()(size_t anchor) const {
    float centre[2], half[2];
    for (size_t axis = 0; axis < 2; ++axis) {
      const double size = anchors_[anchor * 4 + 2 + axis];
      const double shift = codes_[anchor * pitch_ + axis] / scales_[axis];
      const size_t code = anchor * pitch_ + 2 + axis;
      const double grown =
          growths_ ? growths_[256 * axis + stored_[code]] : growth(axis, codes_[code]);
      centre[axis] = static_cast<float>(shift * size + anchors_[anchor * 4 + axis]);
      half[axis] = static_cast<float>(0.5 * grown * size);
    }
    return {centre[0] - half[0], centre[1] - half[1], centre[0] + half[0], centre[1] + half[1]};
  }

 private:
  double growth(size_t axis, float code) const { return std::exp(code / scales_[2 + axis]); }

  RealReader codes_, anchors_;
  size_t pitch_;
  double scales_[4] = {};
  const uint8_t* stored_ = nullptr;  // the codes, if they are bytes
  double* growths_ = nullptr;        // then for each axis and byte
};

/// Scores as ranks: unsigned numbers in the same order, whatever the type.
class Scores {
 public:
  Scores(const Operand& operand, size_t classes, float threshold)
      : data_(operand.read()),
        reals_(operand),
        bytes_(operand),
        is_byte_(operand.is_byte()),
        classes_(classes),
        pitch_(operand.depth()),
        least_(is_byte_ ? 0 : float_rank(threshold)) {
    while (is_byte_ && least_ < 256 && bytes_.real(least_ ^ bytes_.flip) < threshold) ++least_;
  }

  bool passes(uint32_t rank) const { return rank >= least_; }
  float real(size_t anchor, size_t label) const { return reals_[index(anchor, label)]; }
  uint32_t rank(size_t anchor, size_t label) const {
    return is_byte_ ? bytes_.level(data_[index(anchor, label)]) : float_rank(real(anchor, label));
  }
  uint32_t best(size_t anchor) const { return rank(anchor, best_label(anchor)); }
  /// The first of those with the highest score.
  size_t best_label(size_t anchor) const {
    size_t best = 0;
    uint32_t top = 0;
    const auto consider = [&](size_t label, uint32_t its_rank) {
      if (its_rank <= top) return;
      top = its_rank;
      best = label;
    };
    size_t label = 0;
    // Most words hold nothing but the lowest score.
    const uint8_t* row = data_ + index(anchor, 0);
    for (uint32_t word = 0; is_byte_ && label + sizeof word <= classes_; label += sizeof word) {
      std::memcpy(&word, row + label, sizeof word);
      if (word == 0x01010101U * bytes_.flip) continue;
      for (size_t i = label; i < label + sizeof word; ++i) consider(i, bytes_.level(row[i]));
    }
    for (; label < classes_; ++label) consider(label, rank(anchor, label));
    return best;
  }

  /// At least best(anchor). The OR of bytes is under twice their maximum, and takes a word at a
  /// time on any processor; few anchors then need a closer look.
  uint32_t bound(size_t anchor) const {
    if (!is_byte_ || classes_ < sizeof(size_t)) return best(anchor);
    const uint8_t* row = data_ + index(anchor, 0);
    const size_t flips = SIZE_MAX / 255 * bytes_.flip;
    const auto word_at = [&](size_t offset) {
      size_t word = 0;
      std::memcpy(&word, row + offset, sizeof word);
      return word ^ flips;
    };
    size_t bits = word_at(classes_ - sizeof(size_t));
    for (size_t i = 0; i < classes_ / sizeof(size_t); ++i) bits |= word_at(i * sizeof(size_t));
    for (size_t shift = 4 * sizeof(size_t); shift >= 8; shift /= 2) bits |= bits >> shift;
    return bits & 0xFF;
  }

 private:
  /// The classes are a row's last columns; a background may stand ahead of them.
  size_t index(size_t anchor, size_t label) const {
    return (anchor + 1) * pitch_ - classes_ + label;
  }

  const uint8_t* data_;
  RealReader reals_;
  ByteReader bytes_;
  bool is_byte_;
  size_t classes_, pitch_;
  uint32_t least_;  // the lowest rank that passes the threshold
};

class PostProcess {
 public:
  PostProcess(const Node& node, size_t classes)
      : anchors_(node.input(1).shape[1]),
        classes_(classes),
        most_(count_option(node, "max_detections")),
        labels_each_(count_option(node, "max_classes_per_detection")),
        most_each_class_(node.op().custom_options.contains("detections_per_class")
                             ? count_option(node, "detections_per_class", 0)
                             : kUsualDetectionsPerClass),
        most_overlap_(node.custom_option("nms_iou_threshold", FLT_MIN, 1)),
        decode_(node),
        scores_(node.input(1), classes,
                node.custom_option("nms_score_threshold", -FLT_MAX, FLT_MAX)),
        heap_(node.allocate<RankKey>(std::max(anchors_, classes_))),
        kept_(node.allocate<KeptBox>(anchors_)),
        best_(node.allocate<RankKey>(most_ + 1)),
        boxes_(node.output(0).write<Box>()),
        labels_(node.output(1).write<float>()),
        confidences_(node.output(2).write<float>()),
        count_(node.output(3).write<float>()) {
    const int64_t rows = static_cast<int64_t>(most_) * labels_each_;
    node.expect_shape(node.output(0), Extents{1, rows, 4});
    node.expect_shape(node.output(1), Extents{1, rows});
    node.expect_shape(node.output(2), Extents{1, rows});
    node.expect_elements(node.output(3), 1);
  }

  /// Suppresses once, across classes, by each anchor's best score.
  void run_fast() const {
    clear();
    const size_t found = suppress(
        most_, [&](size_t anchor) { return scores_.bound(anchor); },
        [&](size_t anchor) { return scores_.best(anchor); });
    const size_t labels = std::min(labels_each_, classes_);
    for (size_t i = 0; i < found; ++i) {
      const auto& [box, anchor] = kept_[i];
      if (labels == 1) {
        write_row(i * labels_each_, box, anchor, scores_.best_label(anchor));
        continue;
      }
      for (size_t label = 0; label < classes_; ++label)
        heap_[label] = make_key(scores_.rank(anchor, label), label);
      std::partial_sort(heap_, heap_ + labels, heap_ + classes_, std::greater());
      for (size_t k = 0; k < labels; ++k)
        write_row(i * labels_each_ + k, box, anchor, index_of(heap_[k]));
    }
    *count_ = found;
  }

  /// Suppresses within each class, and keeps the best of all.
  void run_regular() const {
    clear();
    size_t found = 0;
    for (size_t label = 0; label < classes_; ++label) {
      const auto rank = [&](size_t anchor) { return scores_.rank(anchor, label); };
      // What is no better than the last of a full list cannot enter it, nor suppress what can.
      const uint64_t floor = found == most_ ? rank_of(best_[most_ - 1]) + uint64_t{1} : 0;
      const size_t kept = suppress(std::min(most_each_class_, most_), rank, rank, floor);
      for (size_t i = 0; i < kept; ++i) {
        const RankKey key = make_key(rank(kept_[i].anchor), label * anchors_ + kept_[i].anchor);
        RankKey* place = std::upper_bound(best_, best_ + found, key, std::greater());
        std::copy_backward(place, best_ + found, best_ + found + 1);
        *place = key;
        found = std::min(found + 1, most_);
      }
    }
    for (size_t row = 0; row < found; ++row) {
      const size_t anchor = index_of(best_[row]) % anchors_;
      write_row(row, decode_(anchor), anchor, index_of(best_[row]) / anchors_);
    }
    *count_ = found;
  }

 private:
  struct KeptBox {
    Box box;
    size_t anchor;
  };

  static size_t count_option(const Node& node, std::string_view key, double least = 1) {
    return static_cast<size_t>(node.custom_option(key, least, kMostDetections));
  }

  /// Visits anchors by falling rank, and fills kept_. An anchor waits in the heap under a bound on
  /// its rank until it comes to the top.
  template <class Bound, class Rank>
  size_t suppress(size_t limit, Bound bound, Rank rank, uint64_t floor = 0) const {
    RankKey* end = heap_;
    for (size_t anchor = 0; anchor < anchors_; ++anchor) {
      const uint32_t most = bound(anchor);
      *end = make_key(most, anchor);
      end += scores_.passes(most) && most >= floor;
    }
    std::make_heap(heap_, end);
    size_t found = 0;
    while (end != heap_ && found < limit) {
      std::pop_heap(heap_, end--);
      const size_t anchor = index_of(*end);
      if (const uint32_t exact = rank(anchor); exact != rank_of(*end)) {
        *end = make_key(exact, anchor);
        if (scores_.passes(exact)) std::push_heap(heap_, ++end);
        continue;
      }
      const Box box = decode_(anchor);
      const auto hides = [&](const KeptBox& other) {
        return overlap(other.box, box) > most_overlap_;
      };
      if (std::none_of(kept_, kept_ + found, hides)) kept_[found++] = {box, anchor};
    }
    return found;
  }

  void clear() const {
    const size_t rows = most_ * labels_each_;
    std::fill_n(boxes_, rows, Box{});
    std::fill_n(labels_, rows, 0.0F);
    std::fill_n(confidences_, rows, 0.0F);
  }

  void write_row(size_t row, const Box& box, size_t anchor, size_t label) const {
    boxes_[row] = box;
    labels_[row] = label;
    confidences_[row] = scores_.real(anchor, label);
  }

  size_t anchors_, classes_, most_, labels_each_, most_each_class_;
  float most_overlap_;
  BoxDecoder decode_;
  Scores scores_;
  RankKey* heap_;
  KeptBox* kept_;
  RankKey* best_;
  Box* boxes_;
  float *labels_, *confidences_, *count_;
};

}  // namespace

Step prepare_detection(const Node& node) {
  const Operand &codes = node.input(0), &scores = node.input(1), &anchors = node.input(2);
  for (const Operand* input : {&codes, &scores, &anchors}) node.expect_real(*input);
  for (size_t i = 0; i < 4; ++i) node.expect_type(node.output(i), {DataType::kFloat32});
  node.expect_rank(codes, 3, 3);
  node.expect_rank(scores, 3, 3);
  const int32_t count = codes.shape[1], columns = scores.shape[2];
  node.expect_shape(codes, Shape{1, count, std::max(codes.shape[2], 4)});
  node.expect_shape(scores, Shape{1, count, columns});
  node.expect_shape(anchors, Shape{count, 4});
  const auto classes = static_cast<int32_t>(node.custom_option("num_classes", 1, INT32_MAX));
  if (columns != classes && columns - 1 != classes)
    node.invalid(scores, "must score ", classes, " classes, and at most one background");
  const PostProcess process(node, classes);
  const auto regular = node.op().custom_options.find("use_regular_nms");
  if (regular != node.op().custom_options.end() && regular->second != 0)
    return [process] { process.run_regular(); };
  return [process] { process.run_fast(); };
}

}  // namespace tpu::cpu
