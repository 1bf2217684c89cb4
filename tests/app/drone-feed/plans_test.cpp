// The Pi's pipelines cannot run without a Pi, so they are tested as they are built.
#include "app/drone-feed/plan/plans.h"

#include <gtest/gtest.h>

#include <set>

#include "app/drone-feed/base/pipeline.h"
#include "app/drone-feed/config/config_file.h"
#include "app/drone-feed/stages/encoder.h"

namespace tpu::feed {
namespace {

using Names = std::vector<std::string>;

class Plans : public ::testing::Test {
 protected:
  static void SetUpTestSuite() { gst_init(nullptr, nullptr); }

  static Settings profile(const std::string& name) {
    return load_settings({TPUINFER_CONFIGS "/" + name + ".toml"});
  }

  static Machine pi(const std::string& sensor, const std::set<std::string>& lacking = {}) {
    return {.has_element = [](auto&) { return true; },
            .has_property = [=](auto&, auto& property) { return !lacking.contains(property); },
            .ribbon_sensor = sensor};
  }

  static Machine with_webcam(const std::string& modes) {
    Machine machine = pi("");
    machine.usb_camera = "/dev/video2";
    machine.camera_modes = [=](auto&) {
      return Owned<GstCaps>(gst_caps_from_string(modes.c_str()));
    };
    return machine;
  }

  static GstVideoInfo video(GstVideoFormat format, int width, int height, int fps) {
    GstVideoInfo info;
    gst_video_info_set_format(&info, format, width, height);
    info.fps_n = fps;
    return info;
  }

  static Names factories(const Chain& chain) {
    Names names;
    for (const ElementPlan& element : chain) names.push_back(element.factory);
    return names;
  }
};

TEST_F(Plans, TheDemoChoosesOnlyWhatTheUserDidNot) {
  const auto chosen = [](Properties given) {
    const Settings settings{.source = {"demo"}, .inference = {std::move(given)}};
    Properties infer = plan_annotator(settings).at(1).properties;
    return Names{infer["model"], infer["backend"]};
  };
  EXPECT_EQ(chosen({}), (Names{"builtin", "sim"}));
  EXPECT_EQ(chosen({{"backend", "cpu"}}), (Names{"builtin", "cpu"}));
  EXPECT_EQ(chosen({{"model", "mine.tflite"}}), (Names{"mine.tflite", ""}));
  EXPECT_EQ(inference_properties({.source = {"demo"}}).at("threshold"), "0.75");
}

TEST_F(Plans, TheZeroTouchesNoWholeFrameBetweenCameraAndEncoder) {
  const Settings settings = profile("zero-w-wifi");
  const Chain source = plan_source(settings, pi("imx219")).chain;
  ASSERT_EQ(factories(source), (Names{"libcamerasrc", "capsfilter", "fakesink"}));
  EXPECT_EQ(source[0].properties.at("sensor-config"),
            "sensor/config,width=1640,height=1232,depth=10");
  EXPECT_EQ(source[1].properties.at("caps"),
            "video/x-raw,format=NV12,width=640,height=480,framerate=30/1,"
            "interlace-mode=progressive,colorimetry=bt709");

  const Chain encoder = plan_encoder(settings, best_recipe(settings.encoder, true),
                                     video(GST_VIDEO_FORMAT_NV12, 640, 480, 30));
  ASSERT_EQ(factories(encoder),
            (Names{"appsrc", "v4l2h264enc", "capsfilter", "h264parse", "fakesink"}));
  EXPECT_EQ(encoder[1].properties,
            (Properties{{"extra-controls",
                         "controls,video_bitrate=1500000,repeat_sequence_header=1,"
                         "h264_i_frame_period=15"},
                        {"output-io-mode", "dmabuf-import"}}));
}

TEST_F(Plans, TheLevelIsAStringThatFitsTheVideo) {
  for (const auto& [fps, level] : {std::pair(30, "4"), std::pair(60, "4.2")}) {
    const Chain chain =
        plan_encoder({}, Recipe::kHardwareConvert, video(GST_VIDEO_FORMAT_NV12, 1920, 1080, fps));
    EXPECT_EQ(chain[1].factory, "v4l2convert");
    const Owned<GstCaps> caps(gst_caps_from_string(chain[3].properties.at("caps").c_str()));
    const GstStructure* fields = gst_caps_get_structure(caps.get(), 0);
    EXPECT_STREQ(gst_structure_get_string(fields, "level"), level);
    EXPECT_STREQ(gst_structure_get_string(fields, "profile"), "constrained-baseline");
  }
}

TEST_F(Plans, FlightProfilesNameTheirModelAndWantARealCoral) {
  for (const char* name : {"zero-w-wifi", "zero-w-analogue", "zero-2-w", "pi-4", "pi-5"}) {
    const Settings settings = profile(name);
    const Properties infer = plan_annotator(settings)[1].properties;
    EXPECT_EQ(infer.at("backend"), "usb") << name;
    EXPECT_EQ(infer.at("model"), "ssd-mobilenet-v2") << name;
    EXPECT_TRUE(settings.source.wait) << name;
  }
  EXPECT_FALSE(profile("zero-w-analogue").encodes());
  EXPECT_EQ(best_recipe(profile("pi-5").encoder, true), Recipe::kSoftware);
}

TEST_F(Plans, RibbonControlsFollowTheInstalledLibcamera) {
  Settings settings;
  settings.camera = {.rotation = 180, .shutter_us = 2000, .focus = "manual", .sensor_mode = "auto"};
  const Chain recent = plan_source(settings, pi("imx708_wide")).chain;
  EXPECT_EQ(recent.size(), 3);
  EXPECT_EQ(recent[0].properties, (Properties{{"orientation", "rotate-180"},
                                              {"exposure-time-mode", "manual"},
                                              {"exposure-time", "2000"},
                                              {"af-mode", "manual"},
                                              {"lens-position", "0"}}));
  const Machine older = pi(
      "imx708", {"orientation", "exposure-time-mode", "exposure-time", "af-mode", "lens-position"});
  const Chain old = plan_source(settings, older).chain;
  EXPECT_EQ(old[0].properties, (Properties{{"auto-focus-mode", "manual-focus"}}));
  EXPECT_EQ(old[2].properties.at("video-direction"), "180");
}

TEST_F(Plans, AWebcamGivesRawFramesUnlessOnlyMjpegIsFastEnough) {
  const Machine machine = with_webcam(
      "image/jpeg,width=1280,height=720,framerate={30/1,15/1}; "
      "image/jpeg,width=640,height=480,framerate=30/1; "
      "video/x-raw,format=YUY2,width=1280,height=720,framerate=10/1; "
      "video/x-raw,format=YUY2,width=640,height=480,framerate={60/1,30/1}");
  Settings settings;
  EXPECT_EQ(plan_source(settings, machine).chain[1].properties.at("caps"),
            "video/x-raw,format=YUY2,width=640,height=480,framerate=30/1");
  settings.camera = {.width = 1200, .height = 700, .shutter_us = 1000};
  const Chain large = plan_source(settings, machine).chain;
  EXPECT_EQ(large[1].properties.at("caps"), "image/jpeg,width=1280,height=720,framerate=30/1");
  EXPECT_EQ(large[2].factory, "jpegdec");

  // The real elements take these properties, and link.
  const Pipeline built("source", large, {});
  Owned<GstStructure> controls;
  g_object_get(built.find("v4l2src"), "extra-controls", Out(controls).get(), nullptr);
  int exposure = 0;
  EXPECT_TRUE(gst_structure_get_int(controls.get(), "exposure_time_absolute", &exposure));
  EXPECT_EQ(exposure, 10);
}

TEST_F(Plans, ABayerDeviceIsRefusedWithTheRemedy) {
  const Machine machine = with_webcam("video/x-bayer,format=rggb,width=640,height=480");
  EXPECT_NE(plan_source({}, machine).obstacle.find("libcamera"), std::string::npos);
}

TEST_F(Plans, AFrameIsHandedOnWithoutACopy) {
  Frame received;
  Pipeline stage("stage", {raw_inlet(1), tap()},
                 {.on_frame = [&](Frame frame) { received = std::move(frame); }});
  stage.start();
  Frame frame{Owned<GstBuffer>(gst_buffer_new_allocate(nullptr, 64, nullptr)),
              Owned<GstCaps>(gst_caps_from_string("video/x-raw,format=GRAY8,width=8,height=8"))};
  frame.set_time(Nanoseconds(1));
  const GstMemory* pixels = gst_buffer_peek_memory(frame.buffer.get(), 0);
  stage.push(std::move(frame));
  stage.drain();
  ASSERT_TRUE(received.buffer);
  EXPECT_EQ(gst_buffer_peek_memory(received.buffer.get(), 0), pixels);
  EXPECT_TRUE(gst_buffer_is_writable(received.buffer.get()));
  EXPECT_TRUE(gst_buffer_is_all_memory_writable(received.buffer.get()));
}

TEST_F(Plans, HardwareThatFailsGivesWayToX264) {
  // Under the hardware encoder's name, an element that can do none of its work.
  const Owned<GstElement> useless(gst_element_factory_make("identity", nullptr));
  gst_object_ref_sink(useless.get());
  gst_element_register(nullptr, "v4l2h264enc", GST_RANK_NONE, G_OBJECT_TYPE(useless.get()));
  std::vector<Frame> encoded;
  Encoder encoder({}, [&](Frame frame) { encoded.push_back(std::move(frame)); });
  EXPECT_EQ(encoder.recipe(), Recipe::kHardwareImport);

  const GstVideoInfo info = video(GST_VIDEO_FORMAT_I420, 64, 48, 30);
  Frame frame{Owned<GstBuffer>(gst_buffer_new_allocate(nullptr, info.size, nullptr)),
              Owned<GstCaps>(gst_video_info_to_caps(&info))};
  gst_buffer_memset(frame.buffer.get(), 0, 128, info.size);
  frame.set_time(std::chrono::seconds(5));
  encoder.push(std::move(frame));
  encoder.stop();
  EXPECT_EQ(encoder.recipe(), Recipe::kSoftware);
  ASSERT_EQ(encoded.size(), 1);
  EXPECT_TRUE(encoded[0].is_keyframe());
  EXPECT_EQ(encoded[0].time(), std::chrono::seconds(5));
}

}  // namespace
}  // namespace tpu::feed
