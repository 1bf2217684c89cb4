// What tpuinfer makes of single frames.
#include "tests/plugins/gst/rig.h"
#include "tests/support/scratch_folder.h"

namespace tpu::test {
namespace {

void expect_only(const Buffer& frame, const std::string& label, const Patch& patch) {
  const std::vector<Region> regions = regions_of(frame);
  ASSERT_EQ(regions.size(), 1U);
  EXPECT_EQ(regions[0].label, label);
  EXPECT_GT(regions[0].confidence, 0.5);
  EXPECT_NEAR(regions[0].area.x, patch.x, 2);
  EXPECT_NEAR(regions[0].area.y, patch.y, 2);
  EXPECT_NEAR(regions[0].area.width, patch.width, 2);
  EXPECT_NEAR(regions[0].area.height, patch.height, 2);
}

/// The patch that fills a cell of the tiny detector when a frame is fitted so.
Patch fitted_cell(const GstVideoInfo& info, const std::string& fit, int column, int row) {
  if (fit == "stretch") return cell(info, column, row);
  const int side =
      fit == "letterbox" ? std::max(info.width, info.height) : std::min(info.width, info.height);
  Patch patch = cell(video(side, side), column, row);
  patch.x += (info.width - side) / 2;
  patch.y += (info.height - side) / 2;
  return patch;
}

TEST(Infer, BoxLandsOnItsObjectInEveryFormatShapeStrideAndFit) {
  for (const std::string fit : {"stretch", "letterbox", "crop"}) {
    Rig rig(tiny_infer("detector", "fit=" + fit), video(64, 64));
    for (const char* name :
         {"I420", "YV12", "Y42B", "Y444", "NV12", "NV21", "YUY2", "UYVY", "RGB", "BGR", "RGBx",
          "BGRx", "xRGB", "xBGR", "RGBA", "BGRA", "ARGB", "ABGR"}) {
      for (const auto& [width, height] : {std::pair{255, 129}, {129, 255}}) {
        const GstVideoInfo info = video(width, height, gst_video_format_from_string(name));
        rig.set_caps(info);
        const Patch patch = fitted_cell(info, fit, 2, 5);
        for (const int padding : {0, 20}) {
          SCOPED_TRACE(::testing::Message()
                       << fit << " " << name << " " << width << "x" << height << " +" << padding);
          expect_only(rig.pass(picture(info, {patch}, padding)), "red", patch);
        }
      }
    }
  }
}

TEST(Infer, TakesMatrixAndRangeFromTheCaps) {
  Rig rig(tiny_infer("classifier", "task=raw overlay=false"), video(64, 64));
  const auto scores = [&](const GstVideoInfo& info) {
    rig.set_caps(info);
    return int{first_tensor_of(rig.pass(picture(info, {{0, 0, 64, 64, 0xC8BE28}}))).at(0)};
  };
  const int expected = scores(video(64, 64));
  for (const char* colorimetry : {"bt601", "bt709", "1:4:0:0", "1:3:0:0", "bt2020"}) {
    GstVideoInfo info = video(64, 64, GST_VIDEO_FORMAT_I420);
    ASSERT_TRUE(gst_video_colorimetry_from_string(&info.colorimetry, colorimetry));
    EXPECT_NEAR(scores(info), expected, 9) << colorimetry;
  }
}

TEST(Infer, GreyFramesGiveAnEmptyResult) {
  const GstVideoInfo info = video(99, 77, GST_VIDEO_FORMAT_GRAY8);
  Rig rig(tiny_infer("detector"), info);
  const Buffer out = rig.pass(picture(info, {cell(info, 2, 2)}, 5));
  EXPECT_TRUE(regions_of(out).empty());
  EXPECT_TRUE(contains(text_in(result_of(out), "json"), "\"objects\""));
}

TEST(Infer, FileMessageAndMetaSayTheSame) {
  const ScratchFolder folder;
  const std::string path = folder / "100% ré.jsonl";
  const GstVideoInfo info = video(160, 120);
  Rig rig(tiny_infer("detector", "name=first results-file=\"" + path + "\""), info);
  std::string lines;
  for (uint64_t i = 0; i < 3; ++i) {
    const Buffer out = rig.pass(picture(info, {cell(info, 1, 1), cell(info, 5, 4, kBlue)}));
    const GstStructure* result = result_of(out);
    EXPECT_EQ(text_in(result, "source"), "first");
    EXPECT_EQ(number_in(result, "sequence"), i + 1);
    EXPECT_EQ(number_in(result, "pts"), i * kFrameTime);
    EXPECT_TRUE(flag_in(result, "fresh"));
    EXPECT_EQ(regions_of(out).size(), 2U);
    EXPECT_EQ(rig.results().at(i), text_in(result, "json"));
    lines += rig.results()[i] + "\n";
    EXPECT_EQ(read_text(path), lines);
  }
}

TEST(Infer, RawTensorsOutliveTheElement) {
  const GstVideoInfo info = video(64, 64);
  const Buffer out =
      Rig(tiny_infer("classifier", "task=raw"), info).pass(picture(info, {{0, 0, 64, 64, kGreen}}));
  int count = 0;
  g_autoptr(GstStructure) tensor = nullptr;
  ASSERT_TRUE(gst_structure_get(result_of(out), "tensors", G_TYPE_INT, &count, "tensor-0",
                                GST_TYPE_STRUCTURE, &tensor, nullptr));
  EXPECT_EQ(count, 1);
  EXPECT_EQ(text_in(tensor, "type"), "uint8");
  EXPECT_EQ(text_in(tensor, "shape"), "1x3");
  EXPECT_EQ(real_in(tensor, "scale"), 1.0 / 256);
  EXPECT_GT(first_tensor_of(out).at(1), 240);
}

TEST(Infer, MetaSurvivesCopyingConvertingAndScaling) {
  const GstVideoInfo info = video(160, 120);
  Rig rig(tiny_infer("detector") +
              " ! videoconvert ! video/x-raw,format=NV12 ! videoscale ! "
              "capsfilter caps=video/x-raw,width=320,height=240",
          info);
  const Buffer out = rig.pass(picture(info, {cell(info, 3, 3)}));
  const Buffer copy(gst_buffer_copy_deep(out.get()));
  EXPECT_EQ(text_in(result_of(copy), "json"), rig.results().at(0));
}

TEST(Infer, TwoElementsNumberTheirRegionsTogether) {
  const GstVideoInfo info = video(160, 120);
  Rig rig(tiny_infer("detector", "overlay=false classes=red ! ") +
              tiny_infer("detector", "classes=blue"),
          info);
  const auto regions =
      regions_of(rig.pass(picture(info, {cell(info, 1, 1), cell(info, 5, 4, kBlue)})));
  ASSERT_EQ(regions.size(), 2U);
  EXPECT_EQ(regions[0].label, "red");
  EXPECT_EQ(regions[1].label, "blue");
}

TEST(Infer, CopiesSharedPixelsOnlyToDraw) {
  const GstVideoInfo info = video(160, 120);
  Rig rig(tiny_infer("detector", "overlay=false"), info);
  const Buffer shared = picture(info, {cell(info, 3, 3)});
  const Bytes before = bytes_in(shared);
  const Buffer plain = rig.pass(Buffer(gst_buffer_ref(shared.get())));
  EXPECT_EQ(gst_buffer_peek_memory(plain.get(), 0), gst_buffer_peek_memory(shared.get(), 0));
  EXPECT_EQ(regions_of(plain).size(), 1U);

  rig.set("tpuinfer", "overlay", "true");
  EXPECT_NE(bytes_in(rig.pass(Buffer(gst_buffer_ref(shared.get())))), before);
  EXPECT_EQ(bytes_in(shared), before);
}

TEST(Infer, OffersVideoMetaAndKeepsPaddingFromThoseWhoCannotReadIt) {
  const GstVideoInfo info = video(160, 120, GST_VIDEO_FORMAT_I420);
  for (const bool sink_reads_it : {false, true}) {
    Rig rig(tiny_infer("detector", "overlay=false"), info);
    if (sink_reads_it)
      gst_harness_add_propose_allocation_meta(rig.harness(), GST_VIDEO_META_API_TYPE, nullptr);
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
    ASSERT_TRUE(gst_pad_peer_query(rig.harness()->srcpad, query));
    EXPECT_TRUE(gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr));

    const std::vector<Patch> scene = {cell(info, 3, 3)};
    const Buffer out = rig.pass(picture(info, scene, 32));
    EXPECT_EQ(bytes_in(out), bytes_in(picture(info, scene, sink_reads_it ? 32 : 0)));
    expect_only(out, "red", scene[0]);
  }
}

TEST(Infer, ABufferTooSmallForItsCapsIsAnError) {
  const GstVideoInfo info = video(160, 120);
  for (const int padding : {0, 8}) {
    Rig rig(tiny_infer("detector"), info);
    Buffer frame = picture(info, {}, padding);
    gst_buffer_set_size(frame.get(), info.size - 1);
    EXPECT_EQ(gst_harness_push(rig.harness(), frame.release()), GST_FLOW_ERROR);
    EXPECT_TRUE(contains(rig.complaints(GST_MESSAGE_ERROR).at(0), "160x120 RGB"));
  }
}

TEST(Infer, DetectionSettingsChangeWhilePlaying) {
  const GstVideoInfo info = video(160, 120);
  Rig rig(tiny_infer("detector"), info);
  const auto found = [&] {
    return regions_of(rig.pass(
        picture(info, {cell(info, 1, 1), cell(info, 5, 4, kBlue), cell(info, 2, 6, 0x20C820)})));
  };
  const std::vector<Region> all = found();
  ASSERT_EQ(all.size(), 3U);
  ASSERT_LT(all[2].confidence, 0.9);
  rig.set("tpuinfer", "threshold", "0.9");
  EXPECT_EQ(found().size(), 2U);
  rig.set("tpuinfer", "max-detections", "1");
  EXPECT_EQ(found().size(), 1U);
  rig.set("tpuinfer", "classes", "blue");
  EXPECT_EQ(found().at(0).label, "blue");

  rig.set("tpuinfer", "classes", "purple");
  EXPECT_EQ(found().at(0).label, "blue");
  EXPECT_TRUE(contains(rig.complaints(GST_MESSAGE_WARNING).back(), "purple"));
}

TEST(Infer, AClassifierReportsItsTopK) {
  const GstVideoInfo info = video(64, 64);
  Rig rig(tiny_infer("classifier"), info);
  rig.pass(picture(info, {{0, 0, 64, 64, kBlue}}));
  rig.set("tpuinfer", "top-k", "1");
  rig.pass(picture(info, {{0, 0, 64, 64, kBlue}}));
  EXPECT_TRUE(contains(rig.results().at(0), "green"));
  EXPECT_FALSE(contains(rig.results().at(1), "green"));
  EXPECT_TRUE(contains(rig.results().at(1), "blue"));
}

}  // namespace
}  // namespace tpu::test
