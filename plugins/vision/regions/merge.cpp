#include "plugins/vision/regions/merge.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>
#include <vector>

namespace tpu::vision {
namespace {

constexpr float kFillsTile = 0.85F;  // of each side

// Factors on the score of a box that its tile cuts.
constexpr float kLonePiece = 0.5F;     // nobody saw all of it
constexpr float kPieceOfKnown = 0.8F;  // as evidence for an object that another region saw whole

// A box is part of a larger one with a credible score, unless it is a speck on that.
constexpr float kCredible = 0.5F;
constexpr float kMostlyInside = 0.8F;  // of its own area
constexpr float kSpeck = 0.03F;        // of the larger one's

/// An object, or as much of it as one or more regions saw.
struct Piece {
  Object object;
  Box area;  // around those regions
  size_t look = 0;
  bool cut = !fits_in(object.box, area);
  float say = object.score;  // the weight of its box in an average
  bool merged = false;       // into another piece

  /// With a margin, so that tiles that only touch have something in common.
  Box view() const {
    const float x = kTileMargin * area.width(), y = kTileMargin * area.height();
    return {area.left - x, area.top - y, area.right + x, area.bottom + y};
  }
  /// As far as it may go within its view.
  Box reach() const {
    Box box = object.box;
    const std::array<bool, 4> sides = cut_sides(box, area);
    for (size_t side = 0; side < sides.size(); ++side)
      if (sides[side]) box.*kBoxSides[side] = view().*kBoxSides[side];
    return box;
  }
};

void move_to_frame(Object& object, const Box& area) {
  const auto x = [&](float part) { return std::min(area.left + part * area.width(), 1.0F); };
  const auto y = [&](float part) { return std::min(area.top + part * area.height(), 1.0F); };
  const Box& box = object.box;
  object.box = {x(box.left), y(box.top), x(box.right), y(box.bottom)};
  for (Keypoint& point : object.keypoints) point = {x(point.x), y(point.y), point.score};
}

/// Whole ones first, so that they take in the cut ones; otherwise best first.
std::vector<Piece> pieces_of(std::span<Look> looks) {
  std::vector<Piece> pieces;
  for (size_t index = 0; index < looks.size(); ++index) {
    Look& look = looks[index];
    const bool whole = look.area == kWholeFrame;
    for (auto* list : {&look.found.objects, &look.found.candidates}) {
      for (Object& object : *list) {
        // That is a false box, or part of something that is the whole frame's to find.
        if (!whole && std::min(object.box.width(), object.box.height()) > kFillsTile) continue;
        move_to_frame(object, look.area);
        object.found_in = {.tile = !whole, .whole_frame = whole};
        pieces.push_back({std::move(object), look.area, index});
      }
    }
  }
  std::ranges::stable_sort(
      pieces, {}, [](const Piece& piece) { return std::pair(piece.cut, -piece.object.score); });
  return pieces;
}

/// If either is cut, only where both could be seen.
float likeness(const Piece& a, const Piece& b) {
  if (!a.cut && !b.cut) return intersection_over_union(a.object.box, b.object.box);
  return intersection_over_union(intersection(a.reach(), b.view()),
                                 intersection(b.reach(), a.view()));
}

/// Takes in another region's report of an object that was seen whole.
void absorb(Piece& piece, const Piece& other) {
  Object& object = piece.object;
  if (other.cut) {
    object.score = std::max(object.score, kPieceOfKnown * other.object.score);
    return;
  }
  piece.say += other.say;
  for (const auto side : kBoxSides)
    object.box.*side += (other.object.box.*side - object.box.*side) * other.say / piece.say;
}

/// Extends a piece by what another region saw beyond it.
void join(Piece& piece, const Piece& other) {
  piece.object.box = enclosing(piece.object.box, other.object.box);
  piece.object.score = std::max(piece.object.score, other.object.score);
  piece.area = enclosing(piece.area, other.area);
  piece.cut = !fits_in(piece.object.box, piece.area);
  std::vector<Keypoint>& points = piece.object.keypoints;
  for (size_t i = 0; i < std::min(points.size(), other.object.keypoints.size()); ++i)
    if (other.object.keypoints[i].score > points[i].score) points[i] = other.object.keypoints[i];
}

class Merger {
 public:
  Merger(std::span<const Look> looks, float iou_threshold)
      : looks_(looks), iou_threshold_(iou_threshold), kept_(looks.size()) {}

  /// Keeps the piece, or merges it into one that was kept before.
  void add(Piece& piece) {
    std::vector<Piece*>* list = &kept_[piece.look];
    while (Piece* same = most_alike(piece)) {
      same->object.found_in |= piece.object.found_in;
      if (!same->cut) {
        absorb(*same, piece);
        piece.merged = true;
        return;
      }
      // The two together may now reach a third.
      join(*same, piece);
      piece = *same;
      same->merged = true;
      list = &joined_;
    }
    list->push_back(&piece);
  }

  /// Whether a tile took part of a larger object for one of its own.
  bool is_part_of_another(const Piece& piece) const {
    const Box& part = piece.object.box;
    bool found = false;
    for_each_near(piece, [&](const Piece& other) {
      const Box& large = other.object.box;
      found |= !other.cut && other.object.score >= kCredible && !fits_in(large, piece.area) &&
               share_inside(part, large) > kMostlyInside && share_inside(large, part) > kSpeck;
    });
    return found;
  }

 private:
  /// Those of its class. Only regions that it touches are searched, so the work does not grow with
  /// the square.
  template <class Visit>
  void for_each_near(const Piece& piece, Visit visit) const {
    const Box reach = piece.reach();
    const auto search = [&](const std::vector<Piece*>& list) {
      for (Piece* other : list) {
        // If one inference reports two boxes, its decoder has taken them for two objects.
        if (!other->merged && other->object.class_id == piece.object.class_id &&
            other->area != piece.area && overlap(other->object.box, reach))
          visit(*other);
      }
    };
    for (size_t index = 0; index < looks_.size(); ++index)
      if (overlap(looks_[index].area, reach)) search(kept_[index]);
    search(joined_);
  }

  Piece* most_alike(const Piece& piece) const {
    Piece* best = nullptr;
    float most = iou_threshold_;
    for_each_near(piece, [&](Piece& other) {
      if (const float alike = likeness(piece, other); alike > most) {
        best = &other;
        most = alike;
      }
    });
    return best;
  }

  std::span<const Look> looks_;
  float iou_threshold_;
  std::vector<std::vector<Piece*>> kept_;  // by look
  std::vector<Piece*> joined_;             // those that span several
};

}  // namespace

Result merge_looks(std::span<Look> looks, const DecodeSettings& settings) {
  Result result{.task = looks.front().found.task, .partial = looks.front().scheduled};
  for (const Look& look : looks) result.regions.push_back(look.area);

  std::vector<Piece> pieces = pieces_of(looks);
  Merger merger(looks, settings.iou_threshold);
  for (Piece& piece : pieces) merger.add(piece);

  std::vector<Object> all;
  for (const Piece& piece : pieces) {
    if (piece.merged || !settings.keeps_size(piece.object.box) || merger.is_part_of_another(piece))
      continue;
    if (piece.cut && result.partial) {
      result.glimpses.push_back(piece.object);
      continue;
    }
    all.push_back(piece.object);
    if (piece.cut) all.back().score *= kLonePiece;
  }
  std::ranges::stable_sort(all, std::greater(), &Object::score);
  if (std::ssize(all) > settings.max_detections) all.resize(settings.max_detections);
  for (Object& object : all) {
    if (object.score >= settings.threshold)
      result.objects.push_back(std::move(object));
    else if (object.score >= settings.candidate_threshold)
      result.candidates.push_back(std::move(object));
  }
  return result;
}

}  // namespace tpu::vision
