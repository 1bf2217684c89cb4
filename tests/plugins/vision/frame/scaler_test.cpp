#include "plugins/vision/frame/scaler.h"

#include <gtest/gtest.h>

#include <opencv2/imgproc.hpp>

#include "plugins/vision/frame/region.h"
#include "tests/plugins/vision/frame/pictures.h"
#include "tests/support/allocations.h"
#include "tests/support/errors.h"

namespace tpu::vision {
namespace {

using test::make_scene;
using test::TestFrame;

Bytes scaled(const Frame& frame, const TensorFormat& tensor, Fit fit = Fit::kStretch,
             CodePath path = CodePath::kBest, uint8_t before = 0) {
  Bytes bytes(element_size(tensor.type) * tensor.width * tensor.height * tensor.channels, before);
  Scaler(frame.format, tensor, fit, path).scale(frame, bytes);
  return bytes;
}

cv::Mat picture_of(const Bytes& bytes, const TensorFormat& tensor) {
  return cv::Mat(bytes, true).reshape(tensor.channels, tensor.height);
}

double mean_distance_from_opencv(const TestFrame& source, const TensorFormat& tensor) {
  cv::Mat expected;
  cv::resize(source.to_rgb(), expected, {tensor.width, tensor.height}, 0, 0, cv::INTER_LINEAR);
  if (tensor.channels == 1) cv::cvtColor(expected, expected, cv::COLOR_RGB2GRAY);
  const Bytes bytes = scaled(source.frame(), tensor);
  return cv::norm(picture_of(bytes, tensor), expected, cv::NORM_L1) / bytes.size();
}

void fill_at_random(TestFrame& frame, cv::RNG& random) {
  for (Bytes& plane : frame.planes()) {
    if (!plane.empty()) random.fill(plane, cv::RNG::UNIFORM, 0, 256);
  }
}

TEST(Scaler, MatchesOpenCvInEveryFormat) {
  for (const cv::Size size : {cv::Size{641, 363}, {300, 300}, {97, 131}}) {
    const cv::Mat scene = make_scene(size.width, size.height);
    for (const PixelFormat pixels : test::all_pixel_formats()) {
      SCOPED_TRACE(concat("format ", static_cast<int>(pixels), " at ", size));
      const TestFrame source(scene, {pixels}, 13);
      EXPECT_LT(mean_distance_from_opencv(source, {300, 300}), 1.0);
      EXPECT_LT(mean_distance_from_opencv(source, {127, 65, 1}), 1.0);
    }
  }
}

TEST(Scaler, FollowsMatrixAndRange) {
  const cv::Mat scene = make_scene(201, 151);
  for (const ColorMatrix matrix : {ColorMatrix::kBt601, ColorMatrix::kBt709, ColorMatrix::kBt2020,
                                   ColorMatrix::kSmpte240m, ColorMatrix::kFcc}) {
    for (const bool full_range : {false, true}) {
      const TestFrame source(scene, {PixelFormat::kNv12, 0, 0, matrix, full_range});
      EXPECT_LT(mean_distance_from_opencv(source, {96, 96}), 1.0)
          << static_cast<int>(matrix) << " " << full_range;
    }
  }
}

TEST(Scaler, CopiesRgbOfTheSameSizeExactly) {
  const cv::Mat scene = make_scene(45, 31);
  using enum PixelFormat;
  for (const PixelFormat pixels : {kRgb, kBgr, kRgbx, kBgrx, kXrgb, kXbgr}) {
    const TestFrame source(scene, {pixels}, 3);
    EXPECT_EQ(cv::norm(picture_of(scaled(source.frame(), {45, 31}), {45, 31}), scene), 0)
        << static_cast<int>(pixels);
  }
}

// A camera fills the same buffer again, and a frame's last row may also be its first.
TEST(Scaler, KeepsNoRowOfAnEarlierFrame) {
  cv::RNG random(3);
  for (const PixelFormat pixels : test::all_pixel_formats()) {
    for (const TensorFormat& tensor : {TensorFormat{40, 2}, {17, 5}}) {
      TestFrame source(cv::Mat(2, 40, CV_8UC3, cv::Scalar()), {pixels});
      Scaler scaler(source.format(), tensor, Fit::kStretch);
      Bytes bytes(size_t{3} * tensor.width * tensor.height);
      scaler.scale(source.frame(), bytes);
      fill_at_random(source, random);
      scaler.scale(source.frame(), bytes);
      EXPECT_EQ(bytes, scaled(source.frame(), tensor)) << static_cast<int>(pixels);
    }
  }
}

// Random bytes include every colour outside the gamut, and random sizes every edge of a block.
TEST(Scaler, BothPathsAgreeAndWriteEveryByte) {
  cv::RNG random(7);
  for (int round = 0; round < 1500; ++round) {
    const int limit = round % 4 == 0 ? 4 : 90;
    const cv::Mat black(random.uniform(1, limit), random.uniform(1, limit), CV_8UC3, cv::Scalar());
    TestFrame source(black,
                     {test::all_pixel_formats()[round % 15], 0, 0,
                      static_cast<ColorMatrix>(random.uniform(0, 5)), random.uniform(0, 2) == 1},
                     random.uniform(0, 5));
    fill_at_random(source, random);
    const TensorFormat tensor{random.uniform(1, 70), random.uniform(1, 40), round % 7 ? 3 : 1,
                              round % 11 == 0, round % 13 ? DataType::kUint8 : DataType::kFloat32};
    const auto fit = static_cast<Fit>(random.uniform(0, 4));
    ASSERT_EQ(scaled(source.frame(), tensor, fit, CodePath::kPortable, 0x00),
              scaled(source.frame(), tensor, fit, CodePath::kBest, 0xFF))
        << "round " << round;
  }
}

// The tuned samplers change their method with a row's length and with how far it shrinks.
TEST(Scaler, BothPathsAgreeOnWideFrames) {
  cv::RNG random(11);
  for (const int width : {640, 1280, 1282, 2559, 2560, 2561}) {
    for (const PixelFormat pixels : test::all_pixel_formats()) {
      TestFrame source(cv::Mat(7, width, CV_8UC3, cv::Scalar()), {pixels});
      fill_at_random(source, random);
      for (const int columns : {9, 77, 300, 1801}) {
        ASSERT_EQ(scaled(source.frame(), {columns, 5}, Fit::kStretch, CodePath::kPortable),
                  scaled(source.frame(), {columns, 5}))
            << "format " << static_cast<int>(pixels) << ", " << width << " to " << columns;
      }
    }
  }
}

TEST(Scaler, CanTakeTheNearestPixelsOfAFrameThatShrinks) {
  cv::RNG random(13);
  for (const PixelFormat pixels : test::all_pixel_formats()) {
    SCOPED_TRACE(static_cast<int>(pixels));
    TestFrame source(cv::Mat(24, 640, CV_8UC3, cv::Scalar()), {pixels}, 3);
    fill_at_random(source, random);
    const cv::Mat whole = picture_of(scaled(source.frame(), {640, 24}), {640, 24});
    const TensorFormat tensor{.width = 300, .height = 15, .nearest = true};
    cv::Mat expected(15, 300, CV_8UC3);
    for (int y = 0; y < 15; ++y) {
      for (int x = 0; x < 300; ++x)
        expected.at<cv::Vec3b>(y, x) =
            whole.at<cv::Vec3b>((2 * y + 1) * 24 / 30, (2 * x + 1) * 640 / 600);
    }
    for (const CodePath path : {CodePath::kBest, CodePath::kPortable}) {
      const Bytes bytes = scaled(source.frame(), tensor, Fit::kStretch, path);
      EXPECT_EQ(cv::norm(picture_of(bytes, tensor), expected), 0);
    }
    EXPECT_EQ(scaled(source.frame(), {.width = 300, .height = 30, .nearest = true}),
              scaled(source.frame(), {300, 30}));
  }
}

TEST(Scaler, AnUnscaledRegionIsThatPartOfTheWholeFrame) {
  cv::RNG random(5);
  for (int round = 0; round < 150; ++round) {
    const auto matrix = static_cast<ColorMatrix>(random.uniform(0, 5));
    TestFrame source(cv::Mat(23, 37, CV_8UC3, cv::Scalar()),
                     {test::all_pixel_formats()[round % 15], 0, 0, matrix, round % 2 == 0}, 3);
    fill_at_random(source, random);
    const auto any = [&] { return random.uniform(1, 40); };
    const Region part = placed_in(source.format(), {any(), any(), any(), any()});
    const cv::Mat whole =
        picture_of(scaled(source.frame(), {37, 23}, Fit::kStretch, CodePath::kPortable), {37, 23});
    const TensorFormat tile{part.width, part.height};
    ASSERT_EQ(cv::norm(picture_of(scaled(crop(source.frame(), part), tile), tile),
                       whole({part.x, part.y, part.width, part.height})),
              0)
        << "round " << round;
  }
}

TEST(Scaler, ClampsTheCornersOfTheYuvCube) {
  for (int corner = 0; corner < 8 * 5; ++corner) {
    TestFrame source(make_scene(1, 1),
                     {PixelFormat::kY444, 0, 0, static_cast<ColorMatrix>(corner / 8)});
    for (int p = 0; p < 3; ++p) source.planes()[p][0] = corner >> p & 1 ? 255 : 0;
    const Bytes rgb = scaled(source.frame(), {1, 1}, Fit::kStretch, CodePath::kPortable);
    EXPECT_LE(cv::norm(picture_of(rgb, {1, 1}), source.to_rgb(), cv::NORM_INF), 1) << corner;
  }
}

TEST(Scaler, ReadsBottomUpFrames) {
  const cv::Mat scene = make_scene(40, 30);
  cv::Mat upside_down;
  cv::flip(scene, upside_down, 0);
  const TestFrame plain(scene, {PixelFormat::kBgr}), stored(upside_down, {PixelFormat::kBgr});
  Frame frame = stored.frame();
  frame.planes[0] += 29 * frame.strides[0];
  frame.strides[0] *= -1;
  EXPECT_EQ(scaled(frame, {17, 19}), scaled(plain.frame(), {17, 19}));
}

TEST(Scaler, PlacementLeadsBackToTheObject) {
  for (const cv::Size size : {cv::Size{640, 361}, {243, 500}, {200, 200}}) {
    const cv::Rect object(size.width * 4 / 10, size.height * 35 / 100, size.width / 5, 61);
    cv::Mat scene(size, CV_8UC3, cv::Scalar());
    scene(object) = cv::Scalar::all(255);
    const TestFrame source(scene, {PixelFormat::kI420}, 5);
    for (const Fit fit : {Fit::kStretch, Fit::kLetterbox, Fit::kCrop}) {
      SCOPED_TRACE(concat(size, " fit ", static_cast<int>(fit)));
      const TensorFormat tensor{320, 256, 1};
      const cv::Rect2f found =
          cv::boundingRect(picture_of(scaled(source.frame(), tensor, fit), tensor) > 127);
      const Placement placement = Scaler(source.format(), tensor, fit).placement();
      EXPECT_NEAR(placement.frame_x(found.x / 320) * size.width, object.x, 1.1);
      EXPECT_NEAR(placement.frame_y(found.y / 256) * size.height, object.y, 1.1);
      EXPECT_NEAR(placement.frame_x(found.br().x / 320) * size.width, object.br().x, 1.1);
      EXPECT_NEAR(placement.frame_y(found.br().y / 256) * size.height, object.br().y, 1.1);
      if (fit == Fit::kStretch) continue;
      EXPECT_NEAR(found.width / found.height * object.height / object.width, 1, 0.05);
    }
  }
}

TEST(Scaler, LetterboxHasCentredGreyBars) {
  const TestFrame source(cv::Mat(20, 80, CV_8UC3, cv::Scalar()), {PixelFormat::kNv12});
  const TensorFormat tensor{8, 7};
  cv::Mat expected(7, 8, CV_8UC3, cv::Scalar::all(114));
  expected.rowRange(2, 4) = cv::Scalar();
  EXPECT_EQ(cv::norm(picture_of(scaled(source.frame(), tensor, Fit::kLetterbox), tensor), expected),
            0);
}

template <class T>
void expect_elements(TensorFormat tensor, const std::vector<T>& expected) {
  // One pixel, and one of border after it.
  const TestFrame source(cv::Mat(1, 1, CV_8UC3, cv::Scalar(0, 100, 255)), {PixelFormat::kRgb});
  tensor.width = 2;
  tensor.height = 1;
  const Bytes bytes = scaled(source.frame(), tensor, Fit::kLetterbox);
  const auto elements = elements_of<T>(bytes);
  EXPECT_EQ(std::vector<T>(elements.begin(), elements.end()), expected);
}

TEST(Scaler, StoresEveryTensorFormat) {
  constexpr std::array<float, 3> kSigned{-128, -128, -128};
  expect_elements<uint8_t>({}, {0, 100, 255, 114, 114, 114});
  expect_elements<uint8_t>({.planar = true}, {0, 114, 100, 114, 255, 114});
  expect_elements<uint8_t>({.channels = 1}, {87, 114});
  expect_elements<uint8_t>({.gain = {1, 0.257F, 2}, .bias = {-5, 0, 0}},
                           {0, 26, 255, 109, 29, 228});
  expect_elements<int8_t>({.type = DataType::kInt8, .bias = kSigned},
                          {-128, -28, 127, -14, -14, -14});
  expect_elements<uint8_t>({.type = DataType::kInt8, .flipped = true, .bias = kSigned},
                           {0, 100, 255, 114, 114, 114});
  expect_elements<int16_t>({.type = DataType::kInt16, .gain = {1, -100, 200}},
                           {0, -10000, 32767, 114, -11400, 22800});
  expect_elements<uint16_t>({.type = DataType::kInt16, .flipped = true},
                            {0x8000, 0x8064, 0x80FF, 0x8072, 0x8072, 0x8072});
  expect_elements<int32_t>({.type = DataType::kInt32, .gain = {1, 1000, 1e7F}},
                           {0, 100000, INT32_MAX, 114, 114000, 1140000000});
  expect_elements<float>(
      {.planar = true, .type = DataType::kFloat32, .gain = {1, 0.5F, 0.25F}, .bias = {-1, 0, 0}},
      {-1, 113, 50, 57, 63.75F, 28.5F});
}

TEST(Scaler, AllocatesNothingForAFrame) {
  const TestFrame source(make_scene(64, 48), {PixelFormat::kYuy2});
  for (const CodePath path : {CodePath::kBest, CodePath::kPortable}) {
    Scaler scaler(source.format(), {32, 32, 3, true}, Fit::kLetterbox, path);
    Bytes tensor(32 * 32 * 3);
    const uint64_t before = test::allocations();
    scaler.scale(source.frame(), tensor);
    EXPECT_EQ(test::allocations(), before);
  }
}

TEST(Scaler, RefusesWhatItCannotServe) {
  const TestFrame source(make_scene(8, 6), {PixelFormat::kI420});
  const auto plan = [&](const TensorFormat& tensor) {
    return [&source, tensor] { Scaler(source.format(), tensor, Fit::kAuto); };
  };
  EXPECT_TRUE(test::fails_with(plan({0, 4}), ErrorCode::kUnsupported, {"0x4"}));
  EXPECT_TRUE(test::fails_with(plan({4, 4, 2}), ErrorCode::kUnsupported, {"2 channels"}));
  EXPECT_TRUE(test::fails_with(plan({4, 4, 3, false, DataType::kBool}), ErrorCode::kUnsupported,
                               {"bool", "uint8"}));
  EXPECT_TRUE(test::fails_with(
      [] {
        Scaler({PixelFormat::kRgb, 0, 5}, {4, 4}, Fit::kAuto);
      },
      ErrorCode::kInvalidArgument, {"0x5"}));

  Scaler scaler(source.format(), {4, 4}, Fit::kAuto);
  Bytes tensor(47);
  EXPECT_TRUE(test::fails_with([&] { scaler.scale(source.frame(), tensor); },
                               ErrorCode::kInvalidArgument, {"48", "47"}));
  const TestFrame other(make_scene(4, 6), {PixelFormat::kI420});
  EXPECT_TRUE(test::fails_with([&] { scaler.scale(other.frame(), tensor); },
                               ErrorCode::kInvalidArgument, {"4x6", "8x6"}));
}

TEST(Scaler, SmoothingKeepsALineThatSingleSamplesMiss) {
  // Columns 3 and 4 lie on the edge between the two pixels that the frame shrinks to.
  Bytes pixels(8 * 8);
  for (size_t row = 0; row < 8; ++row) pixels[row * 8 + 3] = pixels[row * 8 + 4] = 200;
  const Frame frame{{PixelFormat::kGray8, 8, 8}, {pixels.data()}, {8}};
  for (const bool smooth : {false, true}) {
    Bytes tensor(2 * 2 * 3);
    Scaler(frame.format, {.width = 2, .height = 2, .smooth = smooth}, Fit::kStretch)
        .scale(frame, tensor);
    EXPECT_EQ(tensor, Bytes(tensor.size(), smooth ? 50 : 0));
  }
}

}  // namespace
}  // namespace tpu::vision
