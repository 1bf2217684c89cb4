// How tpuinfer behaves over time: modes, flushes, seeks, the end and restarts.
#include <algorithm>
#include <chrono>
#include <thread>

#include "driver/model/graph_builder.h"
#include "driver/model/tflite_writer.h"
#include "tests/plugins/gst/rig.h"
#include "tests/support/scratch_folder.h"
#include "tpuinfer/file.h"

namespace tpu::test {
namespace {

const GstVideoInfo& small() {
  static const GstVideoInfo info = video(160, 120);
  return info;
}

Buffer scene(uint32_t colour) { return picture(small(), {cell(small(), 3, 3, colour)}); }

bool has_result(const Buffer& frame) { return result_of(frame) != nullptr; }

/// A whole pipeline, for what a harness cannot do.
class Pipeline {
 public:
  explicit Pipeline(const std::string& line) : element_(gst_parse_launch(line.c_str(), nullptr)) {}
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() {
    enter(GST_STATE_NULL);
    gst_object_unref(element_);
  }

  GstElement* get() { return element_; }
  bool enter(GstState state) {
    gst_element_set_state(element_, state);
    return gst_element_get_state(element_, nullptr, nullptr, 30 * GST_SECOND) !=
           GST_STATE_CHANGE_FAILURE;
  }
  /// The results that come before the end, or before an error.
  std::vector<std::string> play_out() {
    enter(GST_STATE_PLAYING);
    std::vector<std::string> lines;
    while (true) {
      g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
          GST_ELEMENT_BUS(element_), 30 * GST_SECOND,
          static_cast<GstMessageType>(GST_MESSAGE_ELEMENT | GST_MESSAGE_EOS | GST_MESSAGE_ERROR));
      if (!message || GST_MESSAGE_TYPE(message) != GST_MESSAGE_ELEMENT) return lines;
      lines.push_back(text_in(gst_message_get_structure(message), "json"));
    }
  }
  /// Of the first error on the bus.
  int error_code() {
    g_autoptr(GstMessage) message =
        gst_bus_pop_filtered(GST_ELEMENT_BUS(element_), GST_MESSAGE_ERROR);
    g_autoptr(GError) error = nullptr;
    if (message) gst_message_parse_error(message, &error, nullptr);
    return error && error->domain == GST_RESOURCE_ERROR ? error->code : 0;
  }

 private:
  GstElement* element_;
};

std::string red_frames(int count) {
  return "videotestsrc pattern=red num-buffers=" + std::to_string(count) +
         " ! video/x-raw,width=64,height=48,framerate=25/1 ! ";
}

TEST(InferStream, AutoFollowsUpstreamAndAModeOverridesIt) {
  const auto runs_live = [](const char* mode, bool source_is_live) {
    Rig rig(tiny_infer("detector", mode), small());
    if (source_is_live) rig.make_live();
    rig.pass(scene(kRed));
    return flag_in(rig.stats().get(), "live");
  };
  EXPECT_FALSE(runs_live("mode=auto", false));
  EXPECT_TRUE(runs_live("mode=auto", true));
  EXPECT_TRUE(runs_live("mode=live", false));
  EXPECT_FALSE(runs_live("mode=blocking", true));
}

TEST(InferStream, FramesBetweenInferencesRepeatTheResult) {
  Rig rig(tiny_infer("detector", "inference-interval=3"), small());
  for (uint64_t i = 0; i < 7; ++i) {
    const Buffer out = rig.pass(scene(kRed));
    EXPECT_EQ(number_in(result_of(out), "sequence"), i / 3 + 1);
    EXPECT_EQ(number_in(result_of(out), "pts"), i / 3 * 3 * kFrameTime);
    EXPECT_EQ(flag_in(result_of(out), "fresh"), i % 3 == 0);
  }
  rig.set("tpuinfer", "inference-interval", "1");
  EXPECT_TRUE(flag_in(result_of(rig.pass(scene(kRed))), "fresh"));
  EXPECT_EQ(rig.results().size(), 4U);
}

TEST(InferStream, LiveFramesCarryTheLatestResultAndAreNotHeld) {
  Rig rig(tiny_infer("detector", "mode=live overlay=false"), small());
  const Buffer first = rig.pass(scene(kRed));
  EXPECT_EQ(GST_MINI_OBJECT_REFCOUNT_VALUE(first.get()), 1);
  EXPECT_EQ(GST_MINI_OBJECT_REFCOUNT_VALUE(gst_buffer_peek_memory(first.get(), 0)), 1);
  const Buffer later = rig.pass_until(scene(kBlue), [](const Buffer& out) {
    return has_result(out) && regions_of(out).at(0).label == "blue";
  });
  EXPECT_LE(number_in(result_of(later), "pts"), GST_BUFFER_PTS(later.get()));
}

TEST(InferStream, AStaleResultVanishes) {
  Rig rig(tiny_infer("detector", "mode=live"), small());
  rig.pass_until(scene(kRed), has_result);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (real_in(rig.stats().get(), "result-age-ms") >= 0) {
    ASSERT_LT(std::chrono::steady_clock::now(), deadline);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  for (const Region& region : regions_of(rig.pass(scene(kBlue)))) EXPECT_EQ(region.label, "blue");
}

TEST(InferStream, TheFirstResultLastsUntilTheNextIsDue) {
  using namespace std::chrono_literals;
  Rig rig(tiny_infer("detector", "mode=live inference-interval=10000"), small());
  rig.pass(scene(kRed));
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  while (rig.results().empty()) {
    ASSERT_LT(std::chrono::steady_clock::now(), deadline);
    std::this_thread::sleep_for(5ms);
  }
  std::this_thread::sleep_for(500ms);  // past the shortest life that a result has
  EXPECT_TRUE(has_result(rig.pass(scene(kRed))));
}

TEST(InferStream, NoResultCrossesAFlushOrAChangeOfCaps) {
  for (const char* mode : {"mode=live", "mode=blocking inference-interval=5"}) {
    Rig rig(tiny_infer("detector", mode), small());
    rig.pass_until(scene(kRed), has_result);
    rig.flush();
    EXPECT_EQ(regions_of(rig.pass_until(scene(kBlue), has_result)).at(0).label, "blue") << mode;
    const GstVideoInfo other = video(96, 200, GST_VIDEO_FORMAT_NV12);
    rig.set_caps(other);
    const Buffer out = rig.pass_until(picture(other, {cell(other, 1, 1, kGreen)}), has_result);
    EXPECT_EQ(regions_of(out).at(0).label, "green") << mode;
  }
}

TEST(InferStream, ResultsInFlightAreReportedBeforeTheEnd) {
  Rig rig(tiny_infer("detector", "mode=live"), small());
  const Buffer frame = scene(kRed);
  for (int i = 0; i < 50; ++i) rig.pass(Buffer(gst_buffer_copy(frame.get())));
  rig.end();
  const Structure stats = rig.stats();
  EXPECT_EQ(number_in(stats.get(), "frames"), 50U);
  EXPECT_GE(rig.results().size(), 1U);
  EXPECT_EQ(rig.results().size(), number_in(stats.get(), "prepared"));
}

TEST(InferStream, ASplitModelRunsLiveOnACoralForEachSegment) {
  const ScratchFolder folder;
  const auto write_segment = [&](const std::string& from, int side, const std::string& to) {
    const Quantization levels = per_tensor(1.0F / 255, 0);
    GraphBuilder builder;
    const int input = builder.add_input(from, DataType::kUint8, {1, side, side, 3}, levels);
    const int output = builder.add_tensor(to, DataType::kUint8, {1, side / 8, side / 8, 3}, levels);
    builder.add_operator(OpCode::kAveragePool2D, {input}, {output},
                         {.stride_w = 8, .stride_h = 8, .filter_w = 8, .filter_h = 8});
    builder.mark_output(output);
    write_file(folder / to, write_tflite(builder.graph(), to));
    return (folder / to).string();
  };
  Rig rig("tpuinfer backend=sim mode=live task=raw model=" + write_segment("image", 64, "first") +
              " segments=<" + write_segment("first", 8, "second") + ">",
          small());
  const Buffer out =
      rig.pass_until(picture(small(), {{0, 0, 160, 120, 0x102030}}), [](const Buffer& frame) {
        return has_result(frame) && number_in(result_of(frame), "sequence") > 10;
      });
  EXPECT_EQ(first_tensor_of(out), (Bytes{0x10, 0x20, 0x30}));
  EXPECT_TRUE(contains(text_in(rig.stats().get(), "port"), ","));
}

TEST(InferStream, OnePictureGivesItsResultInEveryMode) {
  for (const char* mode : {"mode=auto", "mode=live", "mode=blocking"}) {
    const auto lines =
        Pipeline(red_frames(1) + tiny_infer("classifier", mode) + " top-k=1 ! fakesink").play_out();
    ASSERT_EQ(lines.size(), 1U) << mode;
    EXPECT_TRUE(contains(lines[0], "\"red\""));
  }
}

TEST(InferStream, GoesOnFromWhereASeekLands) {
  Pipeline pipeline("videotestsrc ! video/x-raw,width=64,height=48,framerate=25/1 ! " +
                    tiny_infer("classifier") + " ! fakesink");
  ASSERT_TRUE(pipeline.enter(GST_STATE_PAUSED));
  ASSERT_TRUE(gst_element_seek(pipeline.get(), 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                               GST_SEEK_TYPE_SET, 2 * GST_SECOND, GST_SEEK_TYPE_SET,
                               2 * GST_SECOND + 3 * kFrameTime));
  const std::vector<std::string> lines = pipeline.play_out();
  ASSERT_GE(lines.size(), 4U);
  EXPECT_TRUE(contains(lines[1], "2000000000"));
  EXPECT_TRUE(contains(lines[3], "2080000000"));
}

TEST(InferStream, RestartsAfreshAfterTheEndAFailureOrAnInterruption) {
  const ScratchFolder folder;
  const std::string path = folder / "results.jsonl";
  Pipeline pipeline(red_frames(4) + tiny_infer("classifier", "name=it results-file=" + path) +
                    " ! fakesink");
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline.get()), "it");
  ASSERT_EQ(pipeline.play_out().size(), 4U);
  const std::string first_run = read_text(path);

  pipeline.enter(GST_STATE_NULL);
  g_object_set(element, "classes", "purple", nullptr);
  EXPECT_FALSE(pipeline.enter(GST_STATE_PAUSED));
  EXPECT_EQ(pipeline.error_code(), GST_RESOURCE_ERROR_SETTINGS);
  EXPECT_EQ(read_text(path), first_run);

  g_object_set(element, "classes", nullptr, nullptr);
  for (const char* mode : {"live", "blocking", "live", "blocking"}) {
    pipeline.enter(GST_STATE_NULL);
    gst_util_set_object_arg(G_OBJECT(element), "mode", mode);
    EXPECT_TRUE(pipeline.enter(GST_STATE_PLAYING));
  }
  pipeline.enter(GST_STATE_NULL);
  EXPECT_EQ(pipeline.play_out().size(), 4U);
  const std::string last_run = read_text(path);
  EXPECT_EQ(std::count(last_run.begin(), last_run.end(), '\n'), 4);
}

TEST(InferStream, BadFilesFailBeforeAnyFrameWithTheirOwnCodes) {
  const auto code = [](const std::string& setting) {
    Pipeline pipeline(red_frames(1) + tiny_infer("detector", setting) + " ! fakesink");
    EXPECT_EQ(gst_element_set_state(pipeline.get(), GST_STATE_PAUSED), GST_STATE_CHANGE_FAILURE);
    return pipeline.error_code();
  };
  const std::string models = g_getenv("TPUINFER_TEST_MODELS");
  EXPECT_EQ(code("model=/no/such.tflite"), GST_RESOURCE_ERROR_NOT_FOUND);
  EXPECT_EQ(code("backend=auto labels-file=/no/such.txt"), GST_RESOURCE_ERROR_NOT_FOUND);
  EXPECT_EQ(code("model=\"" + models + "/colours.txt\""), GST_RESOURCE_ERROR_READ);
  EXPECT_EQ(code("task=pose"), GST_RESOURCE_ERROR_SETTINGS);
  EXPECT_EQ(code("results-file=/no/such/folder.jsonl"), GST_RESOURCE_ERROR_OPEN_READ_WRITE);
}

TEST(InferStream, AFullDiskCostsALiveStreamOnlyItsResultsFile) {
  Rig live(tiny_infer("detector", "mode=live results-file=/dev/full"), small());
  live.pass_until(scene(kRed), [&](const Buffer&) { return live.results().size() >= 3; });
  live.end();
  const std::vector<std::string> warnings = live.complaints(GST_MESSAGE_WARNING);
  EXPECT_EQ(std::count_if(warnings.begin(), warnings.end(),
                          [](const std::string& text) { return contains(text, "/dev/full"); }),
            1);

  Rig blocking(tiny_infer("detector", "results-file=/dev/full"), small());
  EXPECT_EQ(gst_harness_push(blocking.harness(), scene(kRed).release()), GST_FLOW_ERROR);
  EXPECT_TRUE(contains(blocking.complaints(GST_MESSAGE_ERROR).at(0), "/dev/full"));
}

TEST(InferStream, StatsHaveEveryField) {
  Rig rig(tiny_infer("detector"), small());
  EXPECT_LT(real_in(rig.stats().get(), "result-age-ms"), 0);
  for (int i = 0; i < 3; ++i) rig.pass(scene(kRed));
  const Structure stats = rig.stats();
  EXPECT_EQ(text_in(stats.get(), "backend"), "sim");
  EXPECT_TRUE(flag_in(stats.get(), "simulated"));
  EXPECT_EQ(text_in(stats.get(), "device-state"), "ready");
  for (const char* name : {"port", "link-speed"}) EXPECT_NE(text_in(stats.get(), name), "") << name;
  for (const char* name : {"frames", "inferences"}) EXPECT_EQ(number_in(stats.get(), name), 3U);
  for (const char* name : {"faults", "recoveries"}) EXPECT_EQ(number_in(stats.get(), name), 0U);
  for (const char* name : {"frame-rate", "inference-rate", "result-age-ms", "scale-ms",
                           "inference-ms", "decode-ms", "draw-ms"})
    EXPECT_GT(real_in(stats.get(), name), 0) << name;
  EXPECT_FALSE(gst_structure_has_field(stats.get(), "temperature"));
}

}  // namespace
}  // namespace tpu::test
