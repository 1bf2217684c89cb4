#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "plugins/vision/ground/ground_view.h"

namespace tpu::vision {
namespace {

constexpr Place kField{-33.5, -70.25};

GroundView view_from(double height, Angles camera) {
  return {.lens = Lens::with_field_of_view(90),
          .aspect = 2,
          .viewpoint = {.place = kField, .height = height, .rotation = Rotation::of(camera)}};
}

void expect_at(const GroundView& view, Spot spot, Step expected) {
  const auto location = view.locate(spot);
  ASSERT_TRUE(location) << location.reason;
  const Step step = step_between(kField, location->place);
  EXPECT_NEAR(step.north, expected.north, 1e-3);
  EXPECT_NEAR(step.east, expected.east, 1e-3);
}

TEST(Earth, ADegreeHasItsPublishedLength) {
  EXPECT_NEAR(step_between({0, 0}, {0.001, 0}).north, 110.574, 1e-3);
  EXPECT_NEAR(step_between({0, 0}, {0, 0.001}).east, 111.320, 1e-3);
  EXPECT_NEAR(step_between({-60, 9}, {-60.001, 9}).north, -111.412, 1e-3);
  EXPECT_NEAR(step_between({60, -9}, {60, -9.001}).east, -55.800, 1e-3);
  EXPECT_DOUBLE_EQ((Step{1, -1}).bearing(), 315);
}

TEST(Earth, AStepCrossesThe180thMeridian) {
  const Place from{-16.8, 179.9999}, to = moved(from, {0, 100});
  EXPECT_LT(to.longitude, -179.999);
  EXPECT_NEAR(step_between(from, to).east, 100, 1e-6);
}

TEST(Rotation, AnglesComeBackEvenLookingStraightDown) {
  const Angles back = Rotation::of({-170, 35, 120}).angles();
  EXPECT_NEAR(back.roll, -170, 1e-9);
  EXPECT_NEAR(back.pitch, 35, 1e-9);
  EXPECT_NEAR(back.yaw, 120, 1e-9);
  for (const double pitch : {-90.0, -89.9999, 90.0}) {
    const Rotation rotation = Rotation::of({20, pitch, 75});
    const Direction rest = (rotation.inverse() * Rotation::of(rotation.angles())).turn();
    EXPECT_NEAR(std::hypot(rest.forward, rest.right, rest.down), 0, 1e-6);
  }
}

TEST(Rotation, TurnsTheShortWayPastSouth) {
  const Rotation from = Rotation::of({.yaw = 170}), to = Rotation::of({.yaw = -170});
  EXPECT_NEAR(between(from, to, 0.75).angles().yaw, -175, 1e-9);
}

TEST(Lens, UndoesOpenCvsTwoModels) {
  const Lens pinhole{.focal_x = 0.6,
                     .focal_y = 0.62,
                     .centre_x = 0.01,
                     .centre_y = -0.02,
                     .distortion = {-0.3, 0.1, 0.002, -0.001, -0.012}};
  const Lens fisheye{.model = Lens::Model::kFisheye,
                     .focal_x = 0.3,
                     .focal_y = 0.3,
                     .distortion = {0.05, -0.02, 0.004, -0.0003}};
  // Where those lenses put the ray (1, 0.8, -0.4), and one at 100 degrees from the axis.
  const auto inside = pinhole.ray({0.9005549, 0.1684360}, 1.5),
             behind = fisheye.ray({1.0518512, 0.5}, 1.5);
  ASSERT_TRUE(inside && behind);
  EXPECT_NEAR(inside->right / inside->forward, 0.8, 1e-5);
  EXPECT_NEAR(inside->down / inside->forward, -0.4, 1e-5);
  EXPECT_NEAR(std::atan2(behind->right, behind->forward) / kDegree, 100, 1e-3);
}

TEST(Lens, GivesNoRayWhereItsModelFoldsBack) {
  const Lens lens{.focal_x = 0.5, .focal_y = 0.5, .distortion = {-0.4}};
  EXPECT_TRUE(lens.ray({0.75, 0.5}, 1));
  EXPECT_FALSE(lens.ray({1, 1}, 1));
}

TEST(GroundView, FollowsEachAngleTheRightWay) {
  expect_at(view_from(50, {.pitch = -90}), {1, 0}, {25, 50});
  expect_at(view_from(50, {.pitch = -90, .yaw = 90}), {1, 0}, {-50, 25});
  expect_at(view_from(50, {.pitch = -45, .yaw = 180}), {0.5, 0.5}, {-50, 0});
  expect_at(view_from(50, {.roll = 90}), {1, 0.5}, {50, 0});
  GroundView banked = view_from(50, {.pitch = -90});
  banked.viewpoint.rotation = Rotation::of({.roll = 45}) * banked.viewpoint.rotation;
  expect_at(banked, {0.5, 0.5}, {0, -50});
  EXPECT_NEAR(banked.locate({0.5, 0.5})->range, 50 * std::sqrt(2), 1e-9);
}

TEST(GroundView, SaysWhyItGivesNoPlace) {
  EXPECT_EQ(view_from(50, {.pitch = -9}).locate({0.5, 0.5}).reason, "too near the horizon");
  EXPECT_FALSE(view_from(50, {.pitch = 60}).locate({0.5, 0.5}));
  EXPECT_EQ(view_from(-3, {.pitch = -90}).locate({0.5, 0.5}).reason,
            "the aircraft is not above its take-off point");
}

TEST(GroundView, ItsFootprintStopsShortOfTheHorizon) {
  const std::vector<Place> below = view_from(50, {.pitch = -90}).footprint();
  ASSERT_EQ(below.size(), 8U);
  EXPECT_NEAR(step_between(kField, below[0]).east, -50, 1e-3);
  EXPECT_NEAR(step_between(kField, view_from(50, {}).footprint().at(1)).north, 283.56, 0.01);
  EXPECT_TRUE(view_from(50, {.pitch = 45}).footprint().empty());
}

/// The share of places within their radius, when the aircraft is as wrong as `uncertainty` says.
double share_within_radius(double pitch, const Uncertainty& uncertainty) {
  constexpr int kTrials = 3000;
  std::mt19937 random(1);
  const auto noise = [&](double size) { return std::normal_distribution()(random) * size; };
  const auto any = [&](double most) { return std::uniform_real_distribution(0.0, most)(random); };
  int located = 0, within = 0;
  while (located < kTrials) {
    GroundView truth = view_from(20 + any(100), {noise(10), pitch, any(360)});
    truth.uncertainty = uncertainty;
    const Direction velocity = truth.viewpoint.velocity = {noise(10), noise(10), noise(2)};
    const Direction spin = truth.viewpoint.spin = {noise(15), noise(15), noise(25)};
    GroundView told = truth;
    Viewpoint& wrong = told.viewpoint;
    const double late = noise(uncertainty.time_seconds);
    wrong.place = moved(kField, {noise(uncertainty.place_metres) + velocity.forward * late,
                                 noise(uncertainty.place_metres) + velocity.right * late});
    wrong.place =
        moved(wrong.place, {noise(uncertainty.bias_metres), noise(uncertainty.bias_metres)});
    wrong.height += noise(uncertainty.height_metres) - velocity.down * late;
    wrong.rotation = Rotation::of({noise(uncertainty.tilt_degrees) + spin.forward * late,
                                   noise(uncertainty.tilt_degrees) + spin.right * late,
                                   noise(uncertainty.heading_degrees) + spin.down * late}) *
                     wrong.rotation;
    const Spot spot{any(1), any(1)};
    const auto actual = truth.locate(spot), stated = told.locate(spot);
    if (!actual || !stated) continue;
    ++located;
    within += step_between(actual->place, stated->place).length() <= stated->radius;
  }
  return 1.0 * within / kTrials;
}

TEST(GroundView, NineInTenLieWithinTheRadius) {
  for (const double pitch : {-90, -45, -15}) {
    EXPECT_NEAR(share_within_radius(pitch, {.bias_metres = 0}), 0.9, 0.025) << pitch;
    const double share = share_within_radius(pitch, {.bias_metres = kRealBias});
    RecordProperty("pitch" + std::to_string(std::lround(-pitch)), std::to_string(share));
    EXPECT_NEAR(share, 0.9, 0.025) << pitch;
  }
}

TEST(GroundView, TheBiasWidensOnlyTheRadiusOfAnUncorrectedReceiver) {
  GroundView view = view_from(30, {.pitch = -90});
  view.uncertainty.bias_metres = kRealBias;
  EXPECT_NEAR(view.locate({0.5, 0.5})->radius, 15.7, 0.1);
  EXPECT_NEAR(view.locate({0.5, 0.5})->spread, 4.6, 0.1);
  view.uncertainty.place_metres = 0.3;
  EXPECT_GT(view.locate({0.5, 0.5})->radius, 15);
  view.uncertainty.place_metres = 0.03;
  EXPECT_LT(view.locate({0.5, 0.5})->radius, 3);
}

TEST(GroundView, EachCauseOfErrorCountsByItself) {
  for (double Uncertainty::*cause :
       {&Uncertainty::place_metres, &Uncertainty::height_metres, &Uncertainty::heading_degrees,
        &Uncertainty::tilt_degrees, &Uncertainty::time_seconds}) {
    Uncertainty alone{0, 0, 0, 0, 0, 0};
    alone.*cause = Uncertainty().*cause;
    EXPECT_NEAR(share_within_radius(-60, alone), 0.9, 0.025) << alone.*cause;
  }
}

}  // namespace
}  // namespace tpu::vision
