#include <gtest/gtest.h>

#include <cmath>
#include <locale>
#include <nlohmann/json.hpp>
#include <random>

#include "plugins/vision/result.h"

namespace tpu::vision {
namespace {

Result kite() {
  return {.task = Task::kDetect,
          .pts_ns = 33333333,
          .width = 640,
          .height = 480,
          .backend = Backend::kUsb,
          .inference_ms = 27.9,
          .objects = {{"kite", 37, 0.93F, {0.43712F, 0.0862F, 0.49379F, 0.1644F}}},
          .candidates = {{"bird", 15, 0.2F}}};
}

/// What follows the keys that every line has.
std::string tail_of(const Result& result) {
  const std::string line = to_json(result);
  return line.substr(line.find(", \"", line.find("inference_ms")) + 2);
}

TEST(Json, IsTheDocumentedLineInAnyLocale) {
  struct Commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::locale before = std::locale::global({std::locale::classic(), new Commas});
  const std::string line = to_json(kite());
  std::locale::global(before);
  EXPECT_EQ(line,
            R"({"pts_ns": 33333333, "width": 640, "height": 480, "backend": "usb", )"
            R"("inference_ms": 27.9, "objects": [{"label": "kite", "class": 37, "score": 0.93, )"
            R"("box": [0.4371, 0.0862, 0.4938, 0.1644]}]})");
}

TEST(Json, HasOneListForEachTask) {
  EXPECT_TRUE(to_json({}).starts_with(R"({"pts_ns": null, )"));
  EXPECT_EQ(tail_of({.task = Task::kDetect}), R"("objects": []})");
  EXPECT_EQ(tail_of({.task = Task::kPose,
                     .objects = {{"a", 0, 0.99999F, {0, 0, 1, 1}, 7, {{0.5F, -0.25F, -1e-6F}}}}}),
            R"("objects": [{"label": "a", "class": 0, "score": 1.0, "box": [0.0, 0.0, 1.0, 1.0], )"
            R"("track": 7, "keypoints": [[0.5, -0.25, 0.0]]}]})");
  EXPECT_EQ(tail_of({.task = Task::kClassify, .classes = {{"a", 1, 0.5F}, {"b", 2, 0.0039F}}}),
            R"("classes": [{"label": "a", "class": 1, "score": 0.5}, )"
            R"({"label": "b", "class": 2, "score": 0.0039}]})");
  EXPECT_EQ(tail_of({.task = Task::kSegment, .areas = {{"a", 3, 4e-6F}}}),
            R"("areas": [{"label": "a", "class": 3, "area": 0.000004}]})");
  EXPECT_EQ(tail_of({.tensors = {{{"t", DataType::kInt8, {1, 2}, {{0.1F}, {-3}}}, {1, 2}}}}),
            R"("tensors": [{"name": "t", "type": "int8", "shape": [1, 2], "scale": 0.1, )"
            R"("zero_point": -3, "bytes": 2}]})");
}

TEST(Json, StaysValidWhateverItHolds) {
  Result result = kite();
  Object& object = result.objects[0];
  object = {"\"caf\u00e9\"\\ 100%s\n\x1f\U0001F426", 0, NAN, {INFINITY, -1e30F, 5e5F, -INFINITY}};
  EXPECT_EQ(nlohmann::json::parse(to_json(result))["objects"][0]["label"], object.label);

  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    object.label.resize(random() % 6);
    for (char& byte : object.label)
      byte = static_cast<char>(random() % 2 ? random() : 0x80 + random() % 64);
    const std::string line = to_json(result);
    ASSERT_TRUE(nlohmann::json::accept(line)) << line;
  }
}

}  // namespace
}  // namespace tpu::vision
