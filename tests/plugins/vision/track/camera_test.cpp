#include <gtest/gtest.h>

#include <opencv2/imgproc.hpp>

#include "plugins/vision/track/camera_motion.h"
#include "plugins/vision/track/lanes.h"
#include "tests/plugins/vision/frame/pictures.h"
#include "tests/plugins/vision/track/flight_score.h"
#include "tests/support/corpus.h"

namespace tpu::vision {
namespace {

using test::Flight;
using test::TestFrame;
using test::VirtualCamera;

const cv::Size kSmall{320, 240};

const test::World& drawn_world() {
  static const test::World world = test::drawn_world();
  return world;
}

struct Accuracy {
  int unknown = 0;
  float mean = 0, worst = 0;  // of the error at the frame's corners, in frame widths
};

Accuracy measure_flight(const test::World& world, const Flight& flight, int frames) {
  VirtualCamera camera(world, flight);
  const Frame first = camera.shoot(0);
  MotionEstimator estimator(first.format);
  EXPECT_FALSE(estimator.measure(first).known());
  Accuracy accuracy;
  for (int i = 1; i <= frames; ++i) {
    const CameraMotion motion = estimator.measure(camera.shoot(i / 30.0));
    accuracy.unknown += !motion.known();
    if (!motion.known()) continue;
    const Similarity before = camera.view((i - 1) / 30.0), after = camera.view(i / 30.0);
    for (const Vector at : {Vector(0, 0), Vector(1, 1 / flight.size.aspectRatio())}) {
      const float error = std::abs(motion.scene(at) - after((at - before.shift) / before.turn));
      accuracy.mean += error / (2 * frames);
      accuracy.worst = std::max(accuracy.worst, error);
    }
  }
  return accuracy;
}

TEST(Lanes, GiveWhatPlainArithmeticGives) {
  const int16_t levels[] = {255, 0, 3, 200};
  const Pair a = Pair::at(levels), b = Pair::at(levels + 2);
  EXPECT_EQ((a - b).dot({2, -3}, 1), 1 + 2 * 252 + 3 * 200);
  EXPECT_EQ((a * 31 + b).between(b).dot({1, 100}), 200 + 300);
  EXPECT_EQ(Pair::of_tops(5 << 16 | 0xFFFF, 7 << 16).dot({1, 100}), 705);

  const uint8_t x[] = {0, 255, 10, 20, 30, 40, 50}, y[] = {255, 0, 11, 18, 34, 32, 66};
  EXPECT_EQ(add_distances_of_7(x, y, 1000), 1000 + 2 * 255 + 31);
  EXPECT_EQ(add_4(x + 1, 1000), 1000 + 255 + 60);
  EXPECT_EQ(add_capped_distances(x, y, 7, 10, 1000), 1000 + 3 * 10 + 15);
}

TEST(CameraMotion, FollowsShiftRollAndZoomPastMovingObjects) {
  for (const cv::Size size : {kSmall, cv::Size{853, 481}, cv::Size{240, 320}}) {
    const Flight flight{1, 30, 0.3, 0.01, false, 6, 0.008, 4, size};
    const Accuracy accuracy = measure_flight(drawn_world(), flight, 30);
    EXPECT_EQ(accuracy.unknown, 0) << size;
    EXPECT_LT(accuracy.mean, 0.002) << size;
    EXPECT_LT(accuracy.worst, 0.006) << size;
  }
}

TEST(CameraMotion, FollowsATenthOfThePictureInOneFrame) {
  const Accuracy accuracy =
      measure_flight(drawn_world(), {.pan = 3, .steady = true, .size = kSmall}, 15);
  EXPECT_EQ(accuracy.unknown, 0);
  EXPECT_LT(accuracy.worst, 0.005);
}

TEST(CameraMotion, IsExactlyStillForAStillCamera) {
  const Accuracy accuracy = measure_flight(drawn_world(), {.size = kSmall}, 15);
  EXPECT_EQ(accuracy.unknown, 0);
  EXPECT_LT(accuracy.worst, 1e-6);
}

TEST(CameraMotion, ReadsEveryFormatThroughAChangeOfExposure) {
  const cv::Mat scene = test::make_scene(340, 260);
  const cv::Mat brighter = scene({8, 4, 321, 241}) * 1.05 + cv::Scalar::all(6);
  for (const PixelFormat pixels : test::all_pixel_formats()) {
    const TestFrame first(scene({0, 0, 321, 241}), {pixels}, 5), second(brighter, {pixels}, 5);
    MotionEstimator estimator(first.format());
    estimator.measure(first.frame());
    const CameraMotion motion = estimator.measure(second.frame());
    EXPECT_GT(motion.confidence, 0.5);
    const Vector middle(0.5F, 0.375F);
    EXPECT_LT(std::abs((motion.scene(middle) - middle) * 321.0F - Vector(-8, -4)), 0.4);
  }
}

bool known_between(const cv::Mat& a, const cv::Mat& b) {
  const TestFrame first(a, {PixelFormat::kRgb}), second(b, {PixelFormat::kRgb});
  MotionEstimator estimator(first.format());
  estimator.measure(first.frame());
  const CameraMotion motion = estimator.measure(second.frame());
  if (!motion.known()) {
    EXPECT_EQ(motion.scene({0.3F, 0.2F}), Vector(0.3F, 0.2F));
  }
  return motion.known();
}

TEST(CameraMotion, IsUnknownForSkyBlurNoiseAndCuts) {
  const auto noise = [](double spread) {
    cv::Mat picture(kSmall, CV_8UC3);
    cv::randn(picture, cv::Scalar::all(150), cv::Scalar::all(spread));
    return picture;
  };
  EXPECT_FALSE(known_between(noise(3), noise(3)));
  EXPECT_FALSE(known_between(noise(60), noise(60)));
  for (int seed = 1; seed < 20; ++seed) {
    EXPECT_FALSE(
        known_between(test::make_scene(320, 240, seed), test::make_scene(320, 240, seed + 1)));
  }
  const cv::Mat scene = test::make_scene(320, 240);
  cv::Mat smeared;
  cv::blur(scene, smeared, {121, 41});
  EXPECT_FALSE(known_between(scene, smeared));
  EXPECT_TRUE(known_between(scene, scene));
  EXPECT_FALSE(known_between(scene({0, 0, 1, 1}), scene({0, 0, 1, 1})));
}

TEST(CameraMotion, DoesNotTakeALoneObjectOnPlainGroundForTheCamera) {
  const cv::Mat object = test::make_scene(110, 90);
  cv::Mat first(kSmall, CV_8UC3, cv::Scalar::all(90)), second = first.clone();
  object.copyTo(first({100, 70, 110, 90}));
  object.copyTo(second({110, 70, 110, 90}));
  EXPECT_FALSE(known_between(first, second));
}

void expect_boxes_stick(const test::World& world) {
  for (const bool steady : {false, true}) {
    const auto [raw, blind, tracked] =
        test::fly(world, {{.pan = 1, .steady = steady, .size = kSmall}, 4});
    EXPECT_GE(tracked.iou, 0.8);
    EXPECT_GE(tracked.covered, 0.7);
    EXPECT_LT(raw.iou, 0.5);
    EXPECT_LT(blind.iou, tracked.iou - 0.1);
  }
}

TEST(Compensation, BoxesStickInAFastPan) { expect_boxes_stick(drawn_world()); }

TEST(Compensation, BoxesStickInAFastPanOverPhotographs) {
  REQUIRE_CORPUS();
  expect_boxes_stick(test::photographed_world(test::corpus_path("images/coco8")));
}

TEST(Compensation, BoxesStickThroughRollZoomAndShake) {
  const Flight flight{.roll = 10, .zoom = 0.2, .shake = 0.01, .movers = 3, .size = kSmall};
  const auto [raw, blind, tracked] = test::fly(drawn_world(), {flight, 4});
  EXPECT_GE(tracked.iou, 0.8);
  EXPECT_GT(tracked.iou, raw.iou + 0.15);
  EXPECT_EQ(tracked.switches, 0);
}

TEST(Compensation, AStillCamerasBoxesJitterLessThanItsDetections) {
  for (const int interval : {1, 3}) {
    const auto [raw, blind, tracked] = test::fly(drawn_world(), {{.size = kSmall}, 3, interval});
    EXPECT_LT(tracked.jitter, 0.8 * raw.jitter);
    EXPECT_GT(tracked.iou, raw.iou);
  }
}

}  // namespace
}  // namespace tpu::vision
