#include "plugins/vision/draw/overlay.h"

#include <gtest/gtest.h>

#include <cmath>
#include <opencv2/imgproc.hpp>

#include "tests/plugins/vision/frame/pictures.h"
#include "tests/support/allocations.h"
#include "tests/support/errors.h"

namespace tpu::vision {
namespace {

using test::TestFrame;

const cv::Scalar kGrey = cv::Scalar::all(100);

/// What the action leaves on a grey frame, as RGB.
cv::Mat drawn_by(const std::function<void(Overlay&, const Frame&)>& action,
                 PixelFormat pixels = PixelFormat::kRgb, cv::Size size = {320, 240}) {
  const TestFrame target(cv::Mat(size, CV_8UC3, kGrey), {pixels}, 7);
  Overlay overlay(target.format());
  action(overlay, target.frame());
  EXPECT_TRUE(target.filler_intact());
  return target.to_rgb();
}

cv::Mat drawn(const Result& result, PixelFormat pixels = PixelFormat::kRgb,
              cv::Size size = {320, 240}) {
  return drawn_by([&](Overlay& overlay, const Frame& frame) { overlay.draw(frame, result); },
                  pixels, size);
}

cv::Mat changed(const cv::Mat& picture) {
  cv::Mat same;
  cv::inRange(picture, kGrey - cv::Scalar::all(1), kGrey + cv::Scalar::all(1), same);
  return ~same;
}

bool same(const cv::Mat& a, const cv::Mat& b) { return cv::norm(a, b, cv::NORM_INF) == 0; }

Result detection(const std::string& label, Box box = {0.25F, 0.5F, 0.75F, 0.75F}) {
  return {.task = Task::kDetect, .objects = {{label, 3, 0.9F, box}}};
}

/// The left half of a letterboxed mask is class 5; the right half is class 6, the background.
Result segmentation() {
  Result result{.task = Task::kSegment, .areas = {{"cat", 5, 0.5F}, {"background", 6, 0.5F, true}}};
  result.mask = {2, 4, {0, 0, 0, 0, 5, 6, 0, 0}, {1, 2, 0, -0.5F}};
  return result;
}

Result everything() {
  Result result = segmentation();
  result.backend = Backend::kSim;
  result.classes = {{"écureuil", 1, 0.7F}, {"собака", 2, 0.2F}};
  result.objects = detection("person").objects;
  for (int i = 0; i < 17; ++i) result.objects[0].keypoints.push_back({i / 16.0F, i % 3 / 2.0F, 1});
  return result;
}

TEST(Overlay, DrawsTheSameBoxInEveryFormatAndTouchesNothingElse) {
  const cv::Mat reference = drawn(detection("car"));
  for (const PixelFormat pixels : test::all_pixel_formats()) {
    SCOPED_TRACE(static_cast<int>(pixels));
    const cv::Mat picture = drawn(detection("car"), pixels);
    EXPECT_TRUE(same(changed(picture), changed(reference)) || pixels == PixelFormat::kGray8);
    EXPECT_EQ(cv::boundingRect(changed(picture)), cv::Rect(80, 108, 160, 72));
    EXPECT_EQ(cv::countNonZero(changed(picture)({84, 124, 152, 52})), 0);
    if (pixels == PixelFormat::kGray8) continue;
    const cv::Rect bottom_edge(80, 178, 160, 2);
    EXPECT_LE(cv::norm(picture(bottom_edge), reference(bottom_edge), cv::NORM_INF), 2);
  }
}

TEST(Overlay, InkFollowsMatrixAndRange) {
  const TestFrame target(cv::Mat(240, 320, CV_8UC3, kGrey),
                         {PixelFormat::kNv12, 0, 0, ColorMatrix::kBt709, true});
  Overlay(target.format()).draw(target.frame(), detection("car"));
  EXPECT_LE(cv::norm(target.to_rgb().row(179), drawn(detection("car")).row(179), cv::NORM_INF), 2);
}

TEST(Overlay, ColourFollowsTheTrackElseTheClass) {
  const auto color = [](int class_id, std::optional<int> track) {
    Result result = detection("car");
    result.objects[0].class_id = class_id;
    result.objects[0].track = track;
    return drawn(result).at<cv::Vec3b>(179, 160);
  };
  EXPECT_NE(color(1, {}), color(2, {}));
  EXPECT_NE(color(1, 7), color(1, 8));
  EXPECT_EQ(color(1, 7), color(2, 7));
}

TEST(Overlay, LabelsStayWholeAtTheEdges) {
  const auto text_pixels = [](const Box& box) {
    const cv::Mat picture = drawn(detection("a long name", box), PixelFormat::kGray8);
    return cv::countNonZero(picture.reshape(1) < 90);
  };
  const int whole = text_pixels({0.3F, 0.5F, 0.3F, 0.5F});
  EXPECT_GT(whole, 300);
  for (const float x : {0.001F, 0.999F}) {
    for (const float y : {0.001F, 0.999F}) EXPECT_EQ(text_pixels({x, y, x, y}), whole);
  }
  const cv::Rect area = cv::boundingRect(changed(drawn(detection(std::string(5000, 'W')))));
  EXPECT_LE(area.width, 240);
}

TEST(Overlay, ASecondLabelGivesWay) {
  Result result = detection("car");
  result.objects.push_back(result.objects[0]);
  EXPECT_EQ(cv::boundingRect(changed(drawn(result))), cv::Rect(80, 108, 160, 84));
}

TEST(Overlay, ReadsAccents) {
  const cv::Mat composed = drawn(detection("v\u00E9lo"));
  EXPECT_TRUE(same(composed, drawn(detection("ve\u0301lo"))));
  EXPECT_TRUE(same(composed, drawn(detection("v\xE9lo"))));
  EXPECT_FALSE(same(composed, drawn(detection("v\u00E8lo"))));
  // The same letters, and a few pixels more.
  const cv::Mat accent = composed.reshape(1) != drawn(detection("velo")).reshape(1);
  EXPECT_GT(cv::countNonZero(accent), 0);
  EXPECT_LE(cv::boundingRect(accent).height, 4);
  EXPECT_FALSE(same(drawn(detection("straße")), drawn(detection("stra?e"))));
  EXPECT_FALSE(same(drawn(detection("кот")), drawn(detection("ток"))));
}

TEST(Overlay, GivesTheClassNumberForALabelThatItCannotShow) {
  EXPECT_TRUE(same(drawn(detection("犬")), drawn(detection("class 3"))));
  EXPECT_TRUE(same(drawn(detection("")), drawn(detection("class 3"))));
}

TEST(Overlay, DrawsNothingForWhatIsNotInTheFrame) {
  Result result{.task = Task::kDetect, .candidates = detection("weak").objects};
  for (const Box box : {Box{NAN, 0, 1, 1}, Box{0, 0, 1, NAN}, Box{2, 2, 3, 3}, Box{-9, 0, -1, 1},
                        Box{0.8F, 0.8F, 0.2F, 0.2F}, Box{INFINITY, 0, INFINITY, 1}}) {
    result.objects.push_back({"x", -1, NAN, box, {}, {{NAN, 0.5F, 1}, {1e30F, 0, 1}}});
  }
  result.areas = {{"short mask", 1, 0}};
  result.mask = {100, 100, {1, 1}};
  cv::Mat touched = changed(drawn(result));
  touched({0, 0, 160, 30}) = 0;  // the legend
  EXPECT_EQ(cv::countNonZero(touched), 0);
}

TEST(Overlay, SurvivesAThousandWildBoxesAtAnySize) {
  cv::RNG random(3);
  const auto wild = [&] { return random.uniform(-0.5F, 1.5F); };
  Result result = everything();
  result.objects.push_back({"all", INT32_MIN, 1e30F, {-INFINITY, -1e30F, INFINITY, 9}, INT32_MIN});
  for (int i = 0; i < 1000; ++i) {
    std::string label(random.uniform(0, 12), ' ');
    for (char& byte : label) byte = static_cast<char>(random.uniform(0, 256));
    result.objects.push_back({label, i, wild(), {wild(), wild(), wild(), wild()}, -i});
  }
  for (const PixelFormat pixels : test::all_pixel_formats()) {
    for (const cv::Size size : {cv::Size{1, 1}, {3, 41}, {161, 9}, {97, 75}}) {
      const auto draw_all = [&](Overlay& overlay, const Frame& frame) {
        overlay.draw(frame, result);
        overlay.draw_status(frame, "30 fps");
        overlay.draw_notice(frame, "NO SIGNAL");
      };
      EXPECT_GT(cv::countNonZero(changed(drawn_by(draw_all, pixels, size))), 0);
    }
  }
}

TEST(Overlay, JoinsOnlyConfidentKeypoints) {
  Result result = detection("person", {0, 0, 1, 1});
  std::vector<Keypoint>& points = result.objects[0].keypoints;
  points.resize(17);
  points[5] = {0.5F, 0.25F, 0.9F};  // a shoulder, its elbow and its wrist
  points[7] = {0.75F, 0.75F, 0.9F};
  points[9] = {0.25F, 0.75F, 0.05F};
  const cv::Mat touched = changed(drawn(result));
  EXPECT_TRUE(touched.at<uint8_t>(120, 200));
  EXPECT_EQ(cv::boundingRect(touched({10, 30, 300, 200})) + cv::Point(10, 30),
            cv::Rect(157, 57, 86, 126));
}

TEST(Overlay, OutlinesListedClassesAndLeavesMostOfThemClear) {
  cv::Mat touched = changed(drawn(segmentation()));
  touched({0, 0, 160, 30}) = 0;  // the legend
  EXPECT_EQ(cv::boundingRect(touched), cv::Rect(0, 120, 160, 120));
  EXPECT_EQ(cv::countNonZero(touched.row(120)), 160);
  const double covered = cv::mean(touched({4, 124, 152, 112}))[0] / 255;
  EXPECT_GT(covered, 0.01);
  EXPECT_LT(covered, 0.06);
}

TEST(Overlay, MarksASimulatedCoral) {
  EXPECT_EQ(cv::countNonZero(changed(drawn({.backend = Backend::kUsb}))), 0);
  EXPECT_GT(cv::countNonZero(changed(drawn({.backend = Backend::kSim}))), 500);
}

TEST(Overlay, StatusStaysInTheSafeAreaAndANoticeIsCentred) {
  for (const std::string& text : {std::string("30 fps"), std::string(300, 'x')}) {
    const cv::Rect status = cv::boundingRect(changed(
        drawn_by([&](Overlay& overlay, const Frame& frame) { overlay.draw_status(frame, text); },
                 PixelFormat::kUyvy, {720, 480})));
    EXPECT_EQ(status & cv::Rect(36, 400, 648, 56), status);
    EXPECT_GE(status.height, 16);
    const cv::Rect notice = cv::boundingRect(changed(
        drawn_by([&](Overlay& overlay, const Frame& frame) { overlay.draw_notice(frame, text); })));
    EXPECT_LE(cv::norm(notice.tl() + notice.br() - cv::Point(320, 240)), 3);
  }
}

TEST(Overlay, AllocatesNothingOnceWarm) {
  const TestFrame target(test::make_scene(320, 240), {PixelFormat::kI420});
  Overlay overlay(target.format());
  Result result = everything();
  overlay.draw(target.frame(), result);
  overlay.draw_status(target.frame(), "starting");
  result.objects[0].label = "another label, longer than a short string";
  result.objects[0].track = 123456;
  const uint64_t before = test::allocations();
  overlay.draw(target.frame(), result);
  overlay.draw_status(target.frame(), "29 fps");
  EXPECT_EQ(test::allocations(), before);
}

TEST(Overlay, RefusesAFrameOfAnotherSize) {
  const TestFrame target(test::make_scene(32, 24), {PixelFormat::kI420});
  Overlay overlay({PixelFormat::kI420, 64, 48});
  EXPECT_TRUE(test::fails_with([&] { overlay.draw(target.frame(), {}); },
                               ErrorCode::kInvalidArgument, {"32x24", "64x48"}));
}

}  // namespace
}  // namespace tpu::vision
