// The pipelines as they are built. tests/rigs/pi runs those of a Pi.
#include "app/drone-feed/video/plans.h"

#include <gtest/gtest.h>

#include <set>

#include "app/drone-feed/base/pipeline.h"
#include "app/drone-feed/outputs/screen.h"
#include "app/drone-feed/program.h"

namespace tpu::feed {
namespace {

using Names = std::vector<std::string>;

class Plans : public ::testing::Test {
 protected:
  static void SetUpTestSuite() { gst_init(nullptr, nullptr); }

  Plan plan_of(const std::string& name) {
    return program_.plan(
        load_settings({program_.plan({}).keys, TPUINFER_CONFIGS "/" + name + ".toml"}));
  }
  VideoSettings profile(const std::string& name) {
    return VideoSettings::of(plan_of(name).settings);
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

  Program program_;
};

TEST_F(Plans, TheDemoChoosesOnlyWhatTheUserDidNot) {
  const auto chosen = [](Properties given) {
    given["source.location"] = "demo";
    Properties infer = plan_annotator(VideoSettings::of({given})).at(1).properties;
    return Names{infer["model"], infer["backend"], infer["threshold"]};
  };
  EXPECT_EQ(chosen({}), (Names{"builtin", "sim", "0.75"}));
  EXPECT_EQ(chosen({{"inference.backend", "cpu"}}), (Names{"builtin", "cpu", "0.75"}));
  EXPECT_EQ(chosen({{"inference.model", "mine.tflite"}}), (Names{"mine.tflite", "", ""}));
}

TEST_F(Plans, TheZeroTouchesNoWholeFrameBetweenCameraAndEncoder) {
  const VideoSettings settings = profile("zero-w-wifi");
  const Chain source = plan_source(settings, pi("imx219")).chain;
  ASSERT_EQ(factories(source), (Names{"libcamerasrc", "capsfilter", "tpuscan", "fakesink"}));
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
    const VideoSettings settings = profile(name);
    const Properties infer = plan_annotator(settings)[1].properties;
    EXPECT_EQ(infer.at("backend"), "usb") << name;
    EXPECT_EQ(infer.at("model"), "aerial") << name;
    EXPECT_TRUE(settings.source.wait) << name;
  }
  EXPECT_FALSE(plan_of("zero-w-analogue").facts.needs_encoder);
  EXPECT_EQ(best_recipe(profile("pi-5").encoder, true), Recipe::kSoftware);
}

TEST_F(Plans, RibbonControlsFollowTheInstalledLibcamera) {
  VideoSettings settings;
  settings.camera = {.rotation = 180, .shutter_us = 2000, .focus = "manual", .sensor_mode = "auto"};
  const Chain recent = plan_source(settings, pi("imx708_wide")).chain;
  EXPECT_EQ(recent[0].properties, (Properties{{"exposure-time-mode", "manual"},
                                              {"exposure-time", "2000"},
                                              {"af-mode", "manual"},
                                              {"lens-position", "0"}}));
  const Machine older =
      pi("imx708", {"exposure-time-mode", "exposure-time", "af-mode", "lens-position"});
  const Chain old = plan_source(settings, older).chain;
  EXPECT_EQ(old[0].properties, (Properties{{"auto-focus-mode", "manual-focus"}}));
  EXPECT_EQ(old[2].properties.at("video-direction"), "180");
}

TEST_F(Plans, AnOlderLibcameraGetsItsModeFromASecondStream) {
  const auto camera = [this](const char* name, const char* sensor, const char* lacking = "") {
    return plan_source(profile(name), pi(sensor, {"sensor-config", lacking}), Payload::kUnknown,
                       ScanFormat::kNone)
        .chain[0];
  };
  const ElementPlan same_shape = camera("zero-w-wifi", "imx219");
  EXPECT_EQ(same_shape.properties, (Properties{{"name", "camera"}}));
  EXPECT_EQ(
      describe({same_shape}),
      "libcamerasrc name=camera  camera.src_0 ! video/x-raw,format=NV12,width=1640,height=1232,"
      "framerate=30/1,interlace-mode=progressive,colorimetry=bt709 ! "
      "fakevideosink async=false enable-last-sample=false sync=false");
  // The middle of a 4608x2592 sensor at 4:3, and of a 3280x2464 one at 16:9.
  EXPECT_EQ(camera("zero-w-wifi", "imx708").properties.at("scaler-crop"), "<576,0,3456,2592>");
  EXPECT_EQ(camera("zero-2-w", "imx219").properties.at("scaler-crop"), "<0,310,3280,1844>");
  EXPECT_TRUE(camera("zero-w-wifi", "imx708", "scaler-crop").branch.empty()) << "it would squash";
  EXPECT_TRUE(camera("zero-w-wifi", "imx296").branch.empty());
}

TEST_F(Plans, TheScanIsAsLargeAsTheSensorTheBoardAndItsMemoryAllow) {
  const auto scan = [this](const char* name, const Machine& machine) {
    const ScanSize size =
        choose_scan(profile(name).camera, full_field_mode(machine.ribbon_sensor), machine)
            .value_or(ScanSize{});
    return concat(size.width, 'x', size.height);
  };
  EXPECT_EQ(scan("zero-w-wifi", pi("imx219")), "1640x1232");
  EXPECT_EQ(scan("zero-w-wifi", pi("ov5647")), "1296x972");
  EXPECT_EQ(scan("zero-w-wifi", pi("imx708_wide", {"sensor-config"})), "1640x1230");
  EXPECT_EQ(scan("zero-2-w", pi("imx219")), "1640x922");
  EXPECT_EQ(scan("zero-2-w", pi("imx219", {"sensor-config"})), "0x0") << "it would zoom in";
  EXPECT_EQ(scan("zero-2-w", pi("ov5647")), "0x0") << "the picture has as many pixels";
  EXPECT_EQ(scan("zero-w-wifi", pi("arducam-pivariety")), "0x0");
  Machine board = pi("imx708");
  board.has_usb_3 = true;
  EXPECT_EQ(scan("pi-4", board), "2304x1296");
  board.camera_memory = 32 << 20;
  EXPECT_EQ(scan("zero-w-wifi", board), "1182x886");
}

TEST_F(Plans, AScanJoinsThePictureUnlessItWouldChangeIt) {
  VideoSettings settings = profile("zero-w-wifi");
  const Machine older = pi("imx219", {"sensor-config"});
  EXPECT_EQ(describe(plan_source(settings, older).chain),
            "libcamerasrc name=camera ! " + ribbon_format(640, 480, 30) +
                " ! tpuscan name=join ! fakesink async=false sync=false  camera.src_0 ! "
                "video/x-raw,format=RGB,width=1640,height=1232,framerate=30/1 ! join.scan");
  for (const char* size : {"1640x922", "3280x2464", "800x600"}) {
    settings.camera.scan = size;
    EXPECT_FALSE(plan_source(settings, older).asks_for_scan) << size;
  }
  EXPECT_TRUE(plan_source(settings, pi("imx219")).asks_for_scan);
  settings.camera.rotation = 180;
  EXPECT_FALSE(plan_source(settings, pi("imx219")).asks_for_scan);
}

TEST_F(Plans, AWebcamGivesRawFramesUnlessOnlyMjpegIsFastEnough) {
  const Machine machine = with_webcam(
      "image/jpeg,width=1280,height=720,framerate={30/1,15/1}; "
      "image/jpeg,width=640,height=480,framerate=30/1; "
      "video/x-raw,format=YUY2,width=1280,height=720,framerate=10/1; "
      "video/x-raw,format=YUY2,width=640,height=480,framerate={60/1,30/1}");
  VideoSettings settings;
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
  Pipeline stage("stage", {raw_inlet("stage", 1), tap()},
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

TEST_F(Plans, NoSignalHasTheFormatOfThePictureThatItStandsFor) {
  const VideoSettings settings = profile("zero-w-wifi");
  const auto format = [&](const std::optional<GstVideoInfo>& last) {
    return plan_no_signal(settings.camera, last)[1].properties.at("caps");
  };
  EXPECT_EQ(format({}), plan_source(settings, pi("imx219")).chain[1].properties.at("caps"));
  GstVideoInfo last = video(GST_VIDEO_FORMAT_YUY2, 320, 240, 30000);
  last.fps_d = 1001;
  EXPECT_EQ(format(last),
            "video/x-raw,format=YUY2,width=320,height=240,pixel-aspect-ratio=1/1,"
            "framerate=30000/1001,colorimetry=bt601");
}

TEST_F(Plans, KmssinkIsToldItsDriverAndTakesTheConsolesPlane) {
  Screen screen{.driver = "vc4", .connector = 46, .console_plane = 80};
  Properties expected = {{"sync", "false"},
                         {"driver-name", "vc4"},
                         {"connector-id", "46"},
                         {"skip-vsync", "true"},
                         {"plane-id", "80"}};
  EXPECT_EQ(plan_kmssink(screen, true).properties, expected);
  expected.erase("plane-id");
  expected.erase("skip-vsync");
  EXPECT_EQ(plan_kmssink(screen, false).properties, expected);
  screen.driver = "i915";
  EXPECT_FALSE(plan_kmssink(screen, true).properties.contains("plane-id"));
}

TEST_F(Plans, OnlyACompositeFrameIsFilledWhateverThePicturesShape) {
  const auto shown_shape = [](int width, int height, const Screen& screen) {
    const GstVideoInfo given = video(GST_VIDEO_FORMAT_NV12, width, height, 30);
    const Frame frame{Owned<GstBuffer>(gst_buffer_new()),
                      Owned<GstCaps>(gst_video_info_to_caps(&given))};
    const Frame fitted = fit_to_screen(frame.share(), screen);
    EXPECT_EQ(frame.info().par_n, 1) << "the other outputs get this frame too";
    EXPECT_EQ(gst_buffer_get_video_crop_meta(fitted.buffer.get())->width, width);
    return 1.0 * width * fitted.info().par_n / (height * fitted.info().par_d);
  };
  const Screen ntsc{.width = 720, .height = 480, .is_composite = true};
  const Screen pal{.width = 720, .height = 576, .is_composite = true};
  EXPECT_DOUBLE_EQ(shown_shape(640, 480, ntsc), 720.0 / 480);
  EXPECT_DOUBLE_EQ(shown_shape(1280, 720, ntsc), 720.0 / 480);
  EXPECT_DOUBLE_EQ(shown_shape(640, 480, pal), 720.0 / 576);
  EXPECT_DOUBLE_EQ(shown_shape(640, 480, {.width = 1920, .height = 1080}), 640.0 / 480);
}

}  // namespace
}  // namespace tpu::feed
