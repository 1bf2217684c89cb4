#include "plugins/vision/demo/flight.h"

#include <gtest/gtest.h>

#include <opencv2/core.hpp>

#include "plugins/vision/demo/course.h"
#include "plugins/vision/demo/raster.h"
#include "tests/plugins/vision/frame/pictures.h"
#include "tests/support/allocations.h"
#include "tests/support/errors.h"

namespace tpu::vision {
namespace {

using test::TestFrame;

TestFrame blank(int width, int height, FrameFormat format = {}, int padding = 0) {
  return {cv::Mat::zeros(height, width, CV_8UC3), format, padding};
}

cv::Mat picture(uint32_t seed, double seconds, int width = 160, int height = 120) {
  const TestFrame frame = blank(width, height);
  Flight(seed, frame.format()).render(seconds, frame.frame());
  return frame.to_rgb();
}

double mean_difference(const cv::Mat& a, const cv::Mat& b) {
  return cv::norm(a, b, cv::NORM_L1) / static_cast<double>(a.total() * 3);
}

TEST(Flight, AFrameDependsOnSeedAndTimeAlone) {
  const TestFrame frame = blank(160, 120);
  Flight flight(7, frame.format());
  for (const double seconds : {90.0, 0.0, 2.5}) flight.render(seconds, frame.frame());
  EXPECT_EQ(mean_difference(frame.to_rgb(), picture(7, 2.5)), 0);
  EXPECT_GT(mean_difference(frame.to_rgb(), picture(8, 2.5)), 5);
  EXPECT_GT(mean_difference(frame.to_rgb(), picture(7, 3.5)), 5);
}

TEST(Flight, IsStillSmoothAfterAYear) {
  constexpr double kYear = 365 * 86400.0;
  const cv::Mat then = picture(1, kYear);
  const double step = mean_difference(then, picture(1, kYear + 0.001));
  EXPECT_GT(step, 0);
  EXPECT_LT(step, mean_difference(then, picture(1, kYear + 1)) / 10);
}

TEST(Flight, EveryFormatShowsTheSamePicture) {
  const cv::Mat rgb = picture(3, 1, 161, 121);
  for (const PixelFormat pixels : test::all_pixel_formats()) {
    for (const bool hd : {false, true}) {
      // Shared chroma is averaged from two pixels there and from four here, so they differ a
      // little.
      const FrameFormat format{pixels, 0, 0, hd ? ColorMatrix::kBt709 : ColorMatrix::kBt601, hd};
      const TestFrame frame = blank(rgb.cols, rgb.rows, format, 5);
      Flight(3, frame.format()).render(1, frame.frame());
      EXPECT_LT(mean_difference(frame.to_rgb(), TestFrame(rgb, format).to_rgb()), 2)
          << "format " << static_cast<int>(pixels) << (hd ? " in BT.709" : "");
      EXPECT_TRUE(frame.filler_intact());
    }
  }
}

TEST(Flight, FillsFramesOfAnyShape) {
  for (const auto& [width, height] : {std::pair{1, 1}, {7, 3}, {2, 301}, {1999, 2}}) {
    cv::Mat brightest;
    cv::reduce(picture(5, 1.7, width, height).reshape(1, width * height), brightest, 1,
               cv::REDUCE_MAX);
    EXPECT_EQ(cv::countNonZero(brightest), width * height) << width << "x" << height;
  }
}

TEST(Flight, RefusesWhatItCannotRender) {
  const auto huge = [] { Flight(1, {PixelFormat::kI420, 9000, 480}); };
  EXPECT_TRUE(test::fails_with(huge, ErrorCode::kInvalidArgument, {"9000x480", "8192"}));
  const auto other = [] { Flight(1, {PixelFormat::kRgb, 64, 48}).render(0, blank(8, 8).frame()); };
  EXPECT_TRUE(test::fails_with(other, ErrorCode::kInvalidArgument, {"8x8", "64x48"}));
}

TEST(Flight, AllocatesNothingForAFrame) {
  const TestFrame frame = blank(64, 48);
  Flight flight(2, frame.format());
  const uint64_t before = test::allocations();
  for (int second = 0; second < 60; ++second) flight.render(second, frame.frame());
  EXPECT_EQ(test::allocations(), before);
}

// A near cone is the only orange thing against the grass, so its pixels can be found without help.
TEST(Flight, ATrueBoxHugsItsObject) {
  const TestFrame frame = blank(320, 240);
  Flight flight(4, frame.format());
  const cv::Rect whole(0, 0, 320, 240);
  int cones = 0, hugged = 0;
  for (int step = 0; step < 60; ++step) {
    flight.render(step * 0.7, frame.frame());
    cv::Mat orange;
    cv::inRange(frame.to_rgb(), cv::Scalar(125, 25, 0), cv::Scalar(255, 135, 45), orange);
    for (const auto& [class_id, box, showing] : flight.truth()) {
      const cv::Rect inside(cv::Point(cvFloor(box.left * 320), cvFloor(box.top * 240)),
                            cv::Point(cvCeil(box.right * 320), cvCeil(box.bottom * 240)));
      ASSERT_EQ(inside & whole, inside);
      if (kFlightLabels.at(class_id) != "cone" || showing < 1 || inside.height < 30) continue;
      const auto count = [&](int margin) {
        const cv::Rect grown = inside - cv::Point(margin, margin) + cv::Size(margin, margin) * 2;
        return cv::countNonZero(orange(grown & whole));
      };
      ++cones;
      hugged += count(3) == count(0) && count(-3) < count(0);
    }
  }
  EXPECT_GT(cones, 15);
  EXPECT_GT(hugged, cones * 0.8);  // the rest have another orange thing behind them
}

TEST(Course, BanksBothWaysAndFliesThroughEachGate) {
  const demo::Course course(6);
  std::vector<demo::Prop> props;
  float least_bank = 0, most_bank = 0;
  int passes = 0;
  for (int step = 0; step < 1200; ++step) {
    const demo::Camera camera = course.camera_at(step * 0.05);
    least_bank = std::min(least_bank, camera.right.y);
    most_bank = std::max(most_bank, camera.right.y);
    course.find_props(camera, props);
    for (const demo::Prop& prop : props) {
      if (prop.kind != demo::Kind::kGate || std::abs(prop.place.z) > 0.25F) continue;
      ++passes;
      EXPECT_LT(std::abs(prop.place.x), 0.5);
      EXPECT_NEAR(camera.altitude, demo::Course::kGateCentre, 0.1);
    }
  }
  EXPECT_GE(passes, 17);
  EXPECT_LT(least_bank, -0.3);
  EXPECT_GT(most_bank, 0.3);
}

TEST(Raster, SmoothsEdgesAndCountsWhatIsHidden) {
  demo::Raster raster(20, 20);
  const auto fill = [&](float left, float right, demo::Footprint& footprint) {
    const demo::Spot corners[] = {{left, -5}, {right, -5}, {right, 10}, {left, 10}};
    raster.fill(corners, 0x0000C8, demo::kWhole, footprint);
  };
  demo::Footprint far{1}, near{2};
  fill(1.75F, 10, far);
  fill(4, 8, far);
  fill(8, 50, near);
  EXPECT_EQ(raster.row(3)[1], 50U);
  EXPECT_EQ(far.pixels, 80);
  EXPECT_EQ(raster.count_showing(far), 60);
  EXPECT_EQ(far.bounds.left, 1.75F);
  EXPECT_EQ(near.bounds.width(), 12);
  EXPECT_EQ(near.bounds.height(), 10);
}

}  // namespace
}  // namespace tpu::vision
