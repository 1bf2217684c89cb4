// What a frame costs: scaling it to a tensor, drawing on it, and tracking in it.

#include <benchmark/benchmark.h>

#include "plugins/vision/draw/overlay.h"
#include "plugins/vision/frame/region.h"
#include "plugins/vision/frame/scaler.h"
#include "plugins/vision/track/tracker.h"
#include "tests/plugins/vision/frame/pictures.h"

namespace tpu::vision {
namespace {

using test::TestFrame;

cv::Mat scene_for(const benchmark::State& state, int margin = 0) {
  return test::make_scene(static_cast<int>(state.range(0)) + margin,
                          static_cast<int>(state.range(1)));
}

Result ten_boxes() {
  Result result{.task = Task::kDetect};
  for (int i = 0; i < 10; ++i) {
    const float left = 0.04F + 0.19F * (i % 5), top = i < 5 ? 0.15F : 0.6F;
    result.objects.push_back({"person", 0, 0.9F, {left, top, left + 0.15F, top + 0.25F}, i});
  }
  return result;
}

Result round_mask() {
  constexpr int kSide = 513;
  Result result{.task = Task::kSegment, .areas = {{"bird", 3, 0.2F}}, .mask = {kSide, kSide}};
  for (int y = -kSide / 2; y <= kSide / 2; ++y) {
    for (int x = -kSide / 2; x <= kSide / 2; ++x) {
      result.mask.classes.push_back(x * x + y * y < 130 * 130 ? 3 : 0);
    }
  }
  return result;
}

void scale(benchmark::State& state, PixelFormat pixels, CodePath path, DataType type) {
  const TestFrame source(scene_for(state), {pixels});
  Scaler scaler(source.format(), {.width = 300, .height = 300, .type = type}, Fit::kStretch, path);
  Bytes tensor(element_size(type) * 300 * 300 * 3);
  for ([[maybe_unused]] auto step : state) {
    scaler.scale(source.frame(), tensor);
    benchmark::ClobberMemory();
  }
}

void tile(benchmark::State& state, PixelFormat pixels) {
  const TestFrame source(scene_for(state), {pixels});
  const Frame part = crop(source.frame(), placed_as_tile(source.format(), {170, 90, 300, 300}));
  Scaler scaler(part.format, {300, 300}, Fit::kStretch);
  Bytes tensor(size_t{300} * 300 * 3);
  for ([[maybe_unused]] auto step : state) {
    scaler.scale(part, tensor);
    benchmark::ClobberMemory();
  }
}

void draw(benchmark::State& state, PixelFormat pixels, const Result& result) {
  const TestFrame target(scene_for(state), {pixels});
  Overlay overlay(target.format());
  for ([[maybe_unused]] auto step : state) overlay.draw(target.frame(), result);
}

// The camera jerks to and fro by a thirtieth of the picture, and every third frame has a result.
void track(benchmark::State& state) {
  const int jerk = static_cast<int>(state.range(0)) / 30;
  const cv::Mat scene = scene_for(state, jerk);
  const TestFrame frames[] = {{scene.colRange(0, scene.cols - jerk), {PixelFormat::kNv12}},
                              {scene.colRange(jerk, scene.cols), {PixelFormat::kNv12}}};
  Tracker tracker;
  Result result = ten_boxes();
  int64_t index = 0;
  for ([[maybe_unused]] auto step : state) {
    const int64_t pts = index * 33'333'333;
    if (index % 3 == 0) {
      ++result.sequence;
      result.pts_ns = pts - index % 2 * 33'333'333;
    }
    benchmark::DoNotOptimize(&tracker.track(frames[index++ % 2].frame(), pts, &result));
  }
}

void frame_sizes(benchmark::internal::Benchmark* run) {
  run->Args({640, 480})->Args({1280, 720})->Args({1640, 1232})->Unit(benchmark::kMicrosecond);
}

using enum PixelFormat;
using enum CodePath;
using enum DataType;

BENCHMARK_CAPTURE(scale, nv12, kNv12, kBest, kUint8)->Apply(frame_sizes);
BENCHMARK_CAPTURE(scale, nv12_portable, kNv12, kPortable, kUint8)->Apply(frame_sizes);
BENCHMARK_CAPTURE(scale, nv12_to_float, kNv12, kBest, kFloat32)->Apply(frame_sizes);
BENCHMARK_CAPTURE(scale, i420, kI420, kBest, kUint8)->Apply(frame_sizes);
BENCHMARK_CAPTURE(scale, i420_portable, kI420, kPortable, kUint8)->Apply(frame_sizes);
BENCHMARK_CAPTURE(scale, yuy2, kYuy2, kBest, kUint8)->Apply(frame_sizes);
BENCHMARK_CAPTURE(scale, rgb, kRgb, kBest, kUint8)->Apply(frame_sizes);
BENCHMARK_CAPTURE(scale, rgb_portable, kRgb, kPortable, kUint8)->Apply(frame_sizes);
BENCHMARK_CAPTURE(scale, bgrx, kBgrx, kBest, kUint8)->Apply(frame_sizes);
BENCHMARK_CAPTURE(tile, nv12, kNv12)->Apply(frame_sizes);
BENCHMARK_CAPTURE(tile, rgb, kRgb)->Apply(frame_sizes);
BENCHMARK_CAPTURE(tile, bgr, kBgr)->Apply(frame_sizes);
BENCHMARK_CAPTURE(draw, ten_boxes_nv12, kNv12, ten_boxes())->Apply(frame_sizes);
BENCHMARK_CAPTURE(draw, ten_boxes_yuy2, kYuy2, ten_boxes())->Apply(frame_sizes);
BENCHMARK_CAPTURE(draw, mask_nv12, kNv12, round_mask())->Apply(frame_sizes);
BENCHMARK(track)->Apply(frame_sizes);

}  // namespace
}  // namespace tpu::vision
