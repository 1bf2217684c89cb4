#include "driver/model/graph_builder.h"
#include "driver/model/tflite_writer.h"
#include "tests/plugins/gst/rig.h"
#include "tests/support/scratch_folder.h"
#include "tpuinfer/file.h"

namespace tpu::test {
namespace {

class Filter : public ::testing::Test {
 protected:
  /// A tpufilter whose model halves a 62x40 picture, and gives it in another type if asked.
  std::string halving(int channels, DataType taken, DataType given) {
    const auto levels = [](DataType type) {
      if (type == DataType::kFloat32) return Quantization{};
      return per_tensor(1.0F / 255, type == DataType::kInt8 ? -128 : 0);
    };
    GraphBuilder builder;
    const int whole = builder.add_input("whole", taken, {1, 40, 62, channels}, levels(taken));
    int last = builder.add_tensor("half", taken, {1, 20, 31, channels}, levels(taken));
    builder.add_operator(OpCode::kAveragePool2D, {whole}, {last},
                         {.stride_w = 2, .stride_h = 2, .filter_w = 2, .filter_h = 2});
    if (given != taken) {
      const int half = last;
      last = builder.add_tensor("given", given, {1, 20, 31, channels}, levels(given));
      builder.add_operator(given == DataType::kFloat32 ? OpCode::kDequantize : OpCode::kQuantize,
                           {half}, {last});
    }
    builder.mark_output(last);
    write_file(folder_ / "half.tflite", write_tflite(builder.graph(), "half"));
    return std::string("tpufilter backend=") + (taken == DataType::kFloat32 ? "cpu" : "sim") +
           " model=" + (folder_ / "half.tflite").string();
  }

  static GstVideoInfo negotiated(Rig& rig) {
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(rig.harness()->sinkpad);
    GstVideoInfo info;
    EXPECT_TRUE(gst_video_info_from_caps(&info, caps));
    return info;
  }

 private:
  ScratchFolder folder_;
};

TEST_F(Filter, PixelsKeepTheirValuesInEveryTensorType) {
  using enum DataType;
  for (const auto& [taken, given] : {std::pair{kUint8, kUint8},
                                     {kInt8, kInt8},
                                     {kUint8, kInt8},
                                     {kInt8, kFloat32},
                                     {kFloat32, kFloat32}}) {
    for (const int channels : {1, 3}) {
      const GstVideoFormat format = channels == 1 ? GST_VIDEO_FORMAT_GRAY8 : GST_VIDEO_FORMAT_RGB;
      const GstVideoInfo whole = video(62, 40, format), half = video(31, 20, format);
      Rig rig(halving(channels, taken, given), whole);
      const Bytes out = bytes_in(rig.pass(picture(whole, {{10, 8, 20, 12, 0xFF8000}}, 7)));
      const Bytes expected = bytes_in(picture(half, {{5, 4, 10, 6, 0xFF8000}}));
      ASSERT_EQ(out.size(), expected.size());
      for (int y = 0; y < half.height; ++y) {
        const int row = y * half.stride[0];
        ASSERT_TRUE(std::equal(&out[row], &out[row] + half.width * channels, &expected[row]))
            << to_string(taken) << " to " << to_string(given) << " x" << channels << " row " << y;
      }
    }
  }
}

TEST_F(Filter, OutputCapsFollowTheModelWhateverComesIn) {
  Rig rig(halving(3, DataType::kUint8, DataType::kUint8), video(62, 40));
  for (const GstVideoInfo& info : {video(62, 40), video(320, 240, GST_VIDEO_FORMAT_NV12),
                                   video(99, 201, GST_VIDEO_FORMAT_YUY2)}) {
    rig.set_caps(info);
    const Buffer out = rig.pass_at(picture(info, {{0, 0, info.width, info.height, kBlue}}), 123);
    const GstVideoInfo given = negotiated(rig);
    EXPECT_EQ(given.finfo->format, GST_VIDEO_FORMAT_RGB);
    EXPECT_EQ(std::pair(given.width, given.height), std::pair(31, 20));
    EXPECT_EQ(given.fps_n, 25);
    EXPECT_EQ(given.width * given.par_n * info.height, given.height * given.par_d * info.width);
    EXPECT_EQ(GST_BUFFER_PTS(out.get()), 123U);
    EXPECT_NEAR(bytes_in(out)[2], 255, 3);
  }
}

TEST_F(Filter, WorksBetweenConvertersAndYieldsToSquarePixels) {
  const GstVideoInfo info = video(200, 100, GST_VIDEO_FORMAT_Y41B);
  for (const int channels : {1, 3}) {
    Rig rig("videoconvert ! " + halving(channels, DataType::kUint8, DataType::kUint8) +
                " ! videoconvert ! capsfilter caps=video/x-raw,format=BGRx,pixel-aspect-ratio=1/1",
            info);
    EXPECT_NEAR(bytes_in(rig.pass(picture(info, {}))).at(0), kGrey & 0xFF, 3);
    EXPECT_EQ(negotiated(rig).width, 31);
  }
}

}  // namespace
}  // namespace tpu::test
