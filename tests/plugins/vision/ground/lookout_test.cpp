#include "plugins/vision/ground/lookout.h"

#include <gtest/gtest.h>

namespace tpu::vision {
namespace {

/// A lens of 90 degrees on a square frame of 1,000 pixels has a focal length of 500. So a person is
/// 20 pixels at 42.5 m, and 10 at 85 m.
Prospect from_aircraft(double height, const Angles& angles, double largest = kPersonMetres) {
  const GroundView view{.lens = Lens::with_field_of_view(90),
                        .viewpoint = {.height = height, .rotation = Rotation::of(angles)}};
  return Lookout().prospect(view, 1000, largest);
}

int whole_rows(const Prospect& prospect) {
  return static_cast<int>(std::ranges::count(prospect.skipped.rows, 0xFFFF));
}

TEST(Lookout, SkipsTheSkyWhicheverWayUpAndWithNoHeight) {
  const Prospect level = from_aircraft(0, {});
  EXPECT_EQ(whole_rows(level), 7);
  EXPECT_TRUE(level.skipped.cover({0, 0, 1, 0.43F}));
  EXPECT_FALSE(level.passage_metres);
  EXPECT_TRUE(from_aircraft(0, {.roll = 180}).skipped.cover({0, 0.57F, 1, 1}));
  const Cells banked_right = from_aircraft(0, {.roll = 90}).skipped;
  EXPECT_TRUE(banked_right.cover({0, 0, 0.43F, 1}));
  EXPECT_FALSE(banked_right.cover({0.9F, 0, 1, 0.1F}));
  EXPECT_EQ(from_aircraft(0, {.pitch = -50}).skipped, Cells{});
  EXPECT_EQ(whole_rows(from_aircraft(20, {.pitch = 60})), 16);
}

TEST(Lookout, SkipsGroundOnWhichEvenTheLargestThingIsASpeck) {
  // From 30 m, 85 m away is 20.7 degrees down, which is 69 % of the way down the middle.
  EXPECT_EQ(whole_rows(from_aircraft(30, {})), 10);
  EXPECT_EQ(whole_rows(from_aircraft(30, {}, kCarMetres)), 8);
  EXPECT_EQ(whole_rows(from_aircraft(300, {})), 7) << "far ground is better than none";
}

TEST(Lookout, KnowsHowMuchGroundAPersonCanBeFoundOn) {
  const Prospect low = from_aircraft(20, {.pitch = -90});
  EXPECT_NEAR(low.passage_metres.value_or(0), 40, 0.01);
  EXPECT_NEAR(low.useful_height, 28.3, 0.1);
  // The circle in which the range is under 42.5 m has a diameter of 28.7 m, and cells are 5 m.
  EXPECT_NEAR(from_aircraft(40, {.pitch = -90}).passage_metres.value_or(0), 20, 0.01);
  EXPECT_FALSE(from_aircraft(43, {.pitch = -90}).passage_metres);
}

}  // namespace
}  // namespace tpu::vision
