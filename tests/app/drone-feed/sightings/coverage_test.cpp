#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "app/drone-feed/search/searched_ground.h"

namespace tpu::feed {
namespace {

using vision::kDegree;
using vision::Place;

/// In cells, and negative for a gap.
double cells_within(const Coverage::Ring& ring) {
  double twice = 0;
  for (size_t i = 1; i < ring.size(); ++i)
    twice +=
        (ring[i - 1].longitude - ring[i].longitude) * (ring[i - 1].latitude + ring[i].latitude);
  return twice / 2 * kCellsPerDegree * kCellsPerDegree;
}

TEST(Coverage, RandomStripsAreCountedOnceAndOutlinedExactly) {
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  size_t gaps = 0;
  for (int round = 0; round < 200; ++round) {
    Coverage ground;
    std::set<std::pair<int, int>> cells;
    for (int i = below(120); i >= 0; --i) {
      const int first = below(16) - 8;
      const Strip strip{below(12) - 6, first, first + 1 + below(3)};
      int added = 0;
      for (int column = first; column < strip.end; ++column)
        added += cells.emplace(strip.row, column).second;
      for (const Strip& fresh : ground.add({&strip, 1}).strips()) added -= fresh.end - fresh.first;
      ASSERT_EQ(added, 0);
    }
    double outlined = 0;
    for (const Coverage::Patch& patch : ground.patches()) {
      gaps += patch.size() - 1;
      for (const Coverage::Ring& ring : patch) {
        outlined += cells_within(ring);
        EXPECT_EQ(cells_within(ring) > 0, &ring == patch.data());
        std::set<std::pair<double, double>> corners;
        for (const Place corner : ring) corners.emplace(corner.latitude, corner.longitude);
        EXPECT_EQ(corners.size(), ring.size() - 1) << "it touches itself";
      }
    }
    EXPECT_NEAR(outlined, static_cast<double>(cells.size()), 1e-6);
  }
  EXPECT_GT(gaps, 200U);
}

vision::GroundView view_from(Place place, double height, double pitch) {
  return {.lens = vision::Lens::with_field_of_view(60),
          .aspect = 4.0 / 3,
          .viewpoint = {place, height, vision::Rotation::of({.pitch = pitch, .yaw = 35})}};
}

Coverage searched(const vision::GroundView& view, const vision::Shown& shown) {
  return Coverage().add(searched_ground(view, shown));
}

TEST(Coverage, StraightDownItIsWhatTheTileShowsAnywhereOnEarth) {
  const double side = 2 * 200 * std::tan(30 * kDegree), whole = side * side * 3 / 4;
  for (const Place place :
       {Place{47.3, 8.5}, {-40.2, -72.1}, {0, 0}, {-16.8, 179.9999}, {78.2, 15}}) {
    const vision::GroundView view = view_from(place, 200, -90);
    EXPECT_NEAR(searched(view, {vision::kWholeFrame, 8000}).square_metres(), whole, whole / 100);
    const Coverage tile = searched(view, {{0.5F, 0, 1, 0.5F}, 8000});
    EXPECT_NEAR(tile.square_metres(), whole / 4, whole / 200);
    for (const Strip& strip : tile.strips()) {
      const double bearing = step_between(place, corner_of(strip.row, strip.end)).bearing();
      if (step_between(place, corner_of(strip.row, strip.end)).length() < 50) continue;
      EXPECT_NEAR(bearing, 35 + 45, 45 + 7) << "ahead and to the right";
    }
  }
}

TEST(Coverage, ItEndsWhereAPersonIsTwentyPixelsTall) {
  const Place place{47.3, 8.5};
  for (const float width : {1640.0F, 3280.0F}) {
    const double reach = 1.7 * width / (2 * std::tan(30 * kDegree)) / 20;
    double furthest = 0;
    const vision::GroundView view = view_from(place, 50, -25);
    for (const auto [row, first, end] : searched(view, {vision::kWholeFrame, width}).strips()) {
      for (const int column : {first, end})
        furthest = std::max(furthest, step_between(place, corner_of(row, column)).length());
    }
    EXPECT_LT(std::hypot(furthest, 50), reach + 5);
    EXPECT_GT(std::hypot(furthest, 50), 0.9 * reach);
  }
  EXPECT_TRUE(searched(view_from(place, 50, -25), {vision::kWholeFrame, 300}).is_empty());
  EXPECT_TRUE(searched(view_from(place, 50, 40), {vision::kWholeFrame, 3280}).is_empty());
}

TEST(Coverage, FromStraightAboveAHeadAndShouldersMustBeLargeEnough) {
  const vision::Shown middle{{0.46F, 0.46F, 0.54F, 0.54F}, 1640};
  EXPECT_FALSE(searched(view_from({47.3, 8.5}, 80, -90), middle).is_empty());
  EXPECT_TRUE(searched(view_from({47.3, 8.5}, 115, -90), middle).is_empty());
}

}  // namespace
}  // namespace tpu::feed
