#include "tests/plugins/gst/rig.h"

namespace tpu::test {
namespace {

/// tpudemosrc, with a sink that the test plays and a clock that it moves.
class Playing {
 public:
  Playing(const std::string& properties, const char* caps) {
    gst_init(nullptr, nullptr);
    harness_ = gst_harness_new_with_padnames("tpudemosrc", nullptr, "src");
    const Structure settings(gst_structure_from_string(("set," + properties).c_str(), nullptr));
    for (int i = 0; i < gst_structure_n_fields(settings.get()); ++i) {
      const char* name = gst_structure_nth_field_name(settings.get(), i);
      g_object_set_property(G_OBJECT(harness_->element), name,
                            gst_structure_get_value(settings.get(), name));
    }
    gst_harness_set_sink_caps_str(harness_, caps);
    gst_harness_use_testclock(harness_);
    gst_harness_play(harness_);
  }
  Playing(const Playing&) = delete;
  Playing& operator=(const Playing&) = delete;
  ~Playing() { gst_harness_teardown(harness_); }

  GstHarness* harness() { return harness_; }
  Buffer next() { return Buffer(gst_harness_pull(harness_)); }

 private:
  GstHarness* harness_;
};

constexpr const char* kSmall = "video/x-raw,format=I420,width=64,height=48,framerate=10/1";
constexpr GstClockTime kTenth = GST_SECOND / 10;

TEST(DemoSource, GivesVgaAtThirtyFramesUnlessAskedOtherwise) {
  Playing source("num-buffers=2", "video/x-raw");
  const Buffer first = source.next(), second = source.next();
  EXPECT_EQ(gst_buffer_get_size(first.get()), 640U * 480 * 3 / 2);
  EXPECT_EQ(GST_BUFFER_PTS(first.get()), 0U);
  EXPECT_EQ(GST_BUFFER_PTS(second.get()), GST_SECOND / 30);
  EXPECT_NE(bytes_in(first), bytes_in(second));
}

TEST(DemoSource, TheSeedChoosesTheFlight) {
  const auto first_frame = [](const std::string& seed) {
    return bytes_in(Playing("num-buffers=1,seed=" + seed, kSmall).next());
  };
  EXPECT_EQ(first_frame("5"), first_frame("5"));
  EXPECT_NE(first_frame("5"), first_frame("6"));
}

TEST(DemoSource, IsOpaque) {
  Playing source("num-buffers=1", "video/x-raw,format=RGBA,width=33,height=17");
  const Bytes pixels = bytes_in(source.next());
  ASSERT_EQ(pixels.size(), 33U * 17 * 4);
  for (size_t i = 3; i < pixels.size(); i += 4) ASSERT_EQ(pixels[i], 255);
}

TEST(DemoSource, WhenLiveItWaitsForTheClockAndSkipsWhatIsLate) {
  Playing source("is-live=true", kSmall);
  ASSERT_TRUE(gst_harness_crank_single_clock_wait(source.harness()));
  EXPECT_EQ(GST_BUFFER_PTS(source.next().get()), 0U);
  ASSERT_TRUE(gst_harness_wait_for_clock_id_waits(source.harness(), 1, 60));
  EXPECT_EQ(gst_harness_buffers_in_queue(source.harness()), 0U);
  EXPECT_EQ(gst_harness_query_latency(source.harness()), kTenth);

  gst_harness_set_time(source.harness(), 50 * kTenth);
  ASSERT_TRUE(gst_harness_crank_single_clock_wait(source.harness()));
  EXPECT_EQ(GST_BUFFER_PTS(source.next().get()), kTenth);
  ASSERT_TRUE(gst_harness_crank_single_clock_wait(source.harness()));
  EXPECT_EQ(GST_BUFFER_PTS(source.next().get()), 50 * kTenth);
}

TEST(DemoSource, ASeekGivesTheFrameOfThatTime) {
  Playing source("num-buffers=6", kSmall);
  Buffer sixth;
  for (int frame = 0; frame < 6; ++frame) sixth = source.next();
  g_object_set(source.harness()->element, "num-buffers", 1, nullptr);
  gst_element_set_state(source.harness()->element, GST_STATE_READY);
  ASSERT_TRUE(gst_element_seek_simple(source.harness()->element, GST_FORMAT_TIME,
                                      GST_SEEK_FLAG_FLUSH, 5 * kTenth));
  gst_harness_play(source.harness());
  const Buffer sought = source.next();
  EXPECT_EQ(GST_BUFFER_PTS(sought.get()), 5 * kTenth);
  EXPECT_EQ(bytes_in(sought), bytes_in(sixth));
}

}  // namespace
}  // namespace tpu::test
