// Memory files stand in for DMA buffers, as GStreamer treats the two alike.
#include "app/drone-feed/video/encoder.h"

#include <gst/allocators/gstdmabuf.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "app/drone-feed/base/supervisor.h"
#include "tests/app/drone-feed/stand_in_encoder.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;
using Fault = test::StandInEncoder::Fault;

constexpr int kWidth = 64, kHeight = 48;
constexpr Nanoseconds kDeadline = 60s;

Descriptor memory_file(size_t bytes) {
  Descriptor file(memfd_create("picture", MFD_CLOEXEC));
  EXPECT_EQ(ftruncate(file.get(), static_cast<off_t>(bytes)), 0);
  return file;
}

Owned<GstCaps> nv12(const std::string& more = "") {
  return Owned<GstCaps>(gst_caps_from_string((ribbon_format(kWidth, kHeight, 30) + more).c_str()));
}

/// One buffer of a camera, as libcamera 0.4 gives it: two memories, and no GstVideoMeta.
struct CameraBuffer {
  explicit CameraBuffer(size_t stride = kWidth) : file(memory_file(stride * kHeight * 3 / 2)) {
    const Owned<GstAllocator> allocator(gst_dmabuf_allocator_new());
    const size_t luma = stride * kHeight;
    for (const auto& [start, length] : {std::pair(size_t{0}, luma), std::pair(luma, luma / 2)}) {
      GstMemory* plane = gst_fd_allocator_alloc(allocator.get(), file.get(), start + length,
                                                GST_FD_MEMORY_FLAG_DONT_CLOSE);
      gst_memory_resize(plane, static_cast<gssize>(start), length);
      gst_buffer_append_memory(split.buffer.get(), plane);
    }
  }

  int inode() const {
    struct stat facts {};
    fstat(file.get(), &facts);
    return static_cast<int>(facts.st_ino);
  }
  bool is_in_use() const { return !gst_buffer_is_writable(split.buffer.get()); }

  Descriptor file;
  Frame split{Owned<GstBuffer>(gst_buffer_new()), nv12()};
};

class PiEncoder : public ::testing::Test {
 protected:
  static void SetUpTestSuite() { gst_init(nullptr, nullptr); }
  void TearDown() override { hardware_.fault = Fault::kNone; }

  void start() {
    encoder_.start();
    while (!encoder_.has_tried()) std::this_thread::sleep_for(1ms);
  }
  Frame camera_frame() const { return join_planes(camera_.split.share()); }
  static Frame no_signal_frame() {
    constexpr size_t kSize = kWidth * kHeight * 3 / 2;
    return {Owned<GstBuffer>(gst_buffer_new_wrapped(g_malloc0(kSize), kSize)),
            nv12(",multiview-mode=mono")};
  }
  void push(Frame frame) {
    frame.set_time(time_ += 33ms);
    frames_.deliver(std::move(frame));
  }
  /// Frames keep coming until the condition holds.
  bool run_until(const std::function<bool()>& condition) {
    for (const Nanoseconds end = uptime() + kDeadline; !condition() && uptime() < end;) {
      push(has_signal_ ? camera_frame() : no_signal_frame());
      std::this_thread::sleep_for(5ms);
    }
    return condition();
  }
  bool encodes_with(Recipe wanted) {
    return run_until([&] { return recipe() == wanted; }) &&
           run_until([&, goal = encoded_ + 10] { return encoded_ >= goal; }) && recipe() == wanted;
  }
  std::optional<Recipe> recipe() const {
    const std::string_view name = status().encoder;
    for (const Recipe one : {Recipe::kHardwareImport, Recipe::kHardwareCopy,
                             Recipe::kHardwareConvert, Recipe::kSoftware}) {
      if (to_string(one) == name) return one;
    }
    return std::nullopt;
  }
  Status status() const {
    Status now;
    encoder_.describe(now);
    return now;
  }

  test::StandInEncoder& hardware_ = test::StandInEncoder::install();
  CameraBuffer camera_;
  bool has_signal_ = true;
  Nanoseconds time_{0};
  std::atomic<int> encoded_ = 0;
  EncoderLimits limits_{.start = kDeadline, .stall = kDeadline, .first_pause = 50ms};
  DmaPool::Allocate heap_ = memory_file;
  Frames frames_;
  Subscription counter_ = frames_.encoded.subscribe([this](const Frame&) { ++encoded_; });
  Supervisor encoder_{
      {.name = "the encoder",
       .open =
           [this] { return std::make_unique<Encoder>(VideoSettings{}, frames_, limits_, heap_); }},
      Mode::kUnattended};
};

TEST_F(PiEncoder, JoinedPlanesAreTheCamerasOwnPixelsAndKeepItsBuffer) {
  const CameraBuffer padded(kWidth + 32);
  Frame joined = join_planes(padded.split.share());
  const GstMemory* memory = gst_buffer_peek_memory(joined.buffer.get(), 0);
  GstVideoInfo video = joined.info();
  GstVideoFrame picture;
  ASSERT_TRUE(gst_video_frame_map(&picture, &video, joined.buffer.get(), GST_MAP_WRITE));
  GST_VIDEO_FRAME_COMP_DATA(&picture, 1)[GST_VIDEO_FRAME_COMP_STRIDE(&picture, 1)] = 77;
  gst_video_frame_unmap(&picture);
  uint8_t drawn = 0;
  ASSERT_EQ(pread(padded.file.get(), &drawn, 1, (kWidth + 32) * (kHeight + 1)), 1);
  EXPECT_EQ(drawn, 77);
  EXPECT_FALSE(is_plain_dma_buffer(joined, video)) << "the encoder would shear it";

  Frame retimed = joined.share();
  retimed.set_time(1s);
  joined = joined.copy();
  EXPECT_TRUE(padded.is_in_use());
  retimed = {};
  EXPECT_FALSE(padded.is_in_use());
  EXPECT_EQ(gst_buffer_peek_memory(join_planes(padded.split.share()).buffer.get(), 0), memory);
}

TEST_F(PiEncoder, StartsOnceWhileTheSignalComesAndGoes) {
  start();
  for (const bool has_signal : {false, true, false, true}) {
    has_signal_ = has_signal;
    ASSERT_TRUE(encodes_with(Recipe::kHardwareImport));
    EXPECT_EQ(hardware_.last_import == camera_.inode(), has_signal);
  }
  EXPECT_EQ(hardware_.starts, 1);
}

TEST_F(PiEncoder, WithNoHeapItCopiesOnlyWhileThereIsNoSignal) {
  heap_ = [](size_t) { return Descriptor(); };
  start();
  for (const bool has_signal : {false, true, false}) {
    has_signal_ = has_signal;
    ASSERT_TRUE(encodes_with(has_signal ? Recipe::kHardwareImport : Recipe::kHardwareCopy));
  }
}

TEST_F(PiEncoder, ASlowStartHoldsNobodyUpAndEndsOnTheHardware) {
  hardware_.fault = Fault::kHangs;
  start();
  ASSERT_TRUE(run_until([&, end = uptime() + 2s] { return hardware_.starts && uptime() > end; }));
  EXPECT_LE(GST_MINI_OBJECT_REFCOUNT_VALUE(camera_.split.buffer.get()), 3)
      << "ours, and two frames";
  EXPECT_EQ(encoded_, 0);
  hardware_.fault = Fault::kNone;
  ASSERT_TRUE(encodes_with(Recipe::kHardwareImport));
  EXPECT_EQ(hardware_.starts, 1);
}

TEST_F(PiEncoder, FramesDoNotWaitWhileHardwareThatHangsIsStopped) {
  limits_.start = 100ms;
  hardware_.fault = Fault::kHangs;
  start();
  ASSERT_TRUE(run_until([&, end = uptime() + 1s] { return hardware_.starts && uptime() > end; }));
  hardware_.fault = Fault::kNone;
  EXPECT_TRUE(run_until([&] { return encoded_ > 0; }));
}

TEST_F(PiEncoder, ItFallsToX264AndClimbsBackAsFarAsWorks) {
  hardware_.fault = Fault::kRefusesAll;
  start();
  ASSERT_TRUE(encodes_with(Recipe::kSoftware));
  hardware_.fault = Fault::kRefusesImport;
  ASSERT_TRUE(encodes_with(Recipe::kHardwareCopy));
  hardware_.fault = Fault::kNone;
  ASSERT_TRUE(encodes_with(Recipe::kHardwareImport));
}

TEST_F(PiEncoder, HardwareThatFallsSilentIsStartedAgain) {
  limits_.stall = 100ms;
  start();
  ASSERT_TRUE(encodes_with(Recipe::kHardwareImport));
  hardware_.fault = Fault::kSwallows;
  ASSERT_TRUE(run_until([&, before = +hardware_.starts] { return hardware_.starts > before; }));
  hardware_.fault = Fault::kNone;
  EXPECT_TRUE(encodes_with(Recipe::kHardwareImport));
}

TEST_F(PiEncoder, WhenNoRecipeWorksItIsReportedAndRetried) {
  start();
  const auto unusable = [] {
    Frame frame = no_signal_frame();
    gst_buffer_resize(frame.buffer.get(), 0, 1);
    frame.caps.reset(
        gst_caps_from_string("video/x-raw,format=NV12,width=2,height=2,framerate=1/1"));
    return frame;
  };
  hardware_.fault = Fault::kRefusesAll;
  for (const Nanoseconds end = uptime() + kDeadline; status().faults.empty() && uptime() < end;) {
    push(unusable());
    std::this_thread::sleep_for(5ms);
  }
  EXPECT_NE(status().faults.at(0).text.find("cannot encode"), std::string::npos);
  hardware_.fault = Fault::kNone;
  EXPECT_TRUE(encodes_with(Recipe::kHardwareImport));
}

TEST_F(PiEncoder, ALastFrameIsEncodedWithItsTime) {
  std::vector<Frame> encoded;
  const Loop loop;
  const Subscription keeper =
      frames_.encoded.subscribe([&](const Frame& frame) { encoded.push_back(frame.share()); });
  Encoder encoder({}, frames_);
  Frame frame = camera_frame();
  frame.set_time(5s);
  frames_.deliver(std::move(frame));
  encoder.finish();
  ASSERT_EQ(encoded.size(), 1);
  EXPECT_TRUE(encoded[0].is_keyframe());
  EXPECT_EQ(encoded[0].time(), 5s);
}

}  // namespace
}  // namespace tpu::feed
