#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "app/drone-feed/config/command_line.h"
#include "app/drone-feed/program.h"
#include "app/drone-feed/video/plans.h"
#include "tests/support/errors.h"
#include "tests/support/scratch_folder.h"

namespace tpu::feed {
namespace {

class Config : public ::testing::Test {
 protected:
  Plan plan(const std::string& text, std::vector<std::string> flags = {}) {
    std::ofstream(folder_ / "feed.toml", std::ios::binary) << text;
    flags.insert(flags.begin(), {"drone-feed", "--config", folder_ / "feed.toml"});
    std::vector<char*> words(flags.size());
    std::ranges::transform(flags, words.begin(), [](std::string& flag) { return flag.data(); });
    const int count = static_cast<int>(words.size());
    return program_.plan(
        load_settings(parse_command_line(program_.plan({}).keys, count, words.data()).origin));
  }
  VideoSettings load(const std::string& text) { return VideoSettings::of(plan(text).settings); }
  bool serves_rtsp(const std::string& text) {
    return std::ranges::count(plan(text).parts, "the RTSP server", &PartPlan::name) == 1;
  }

  auto refused(const std::string& text, std::initializer_list<std::string_view> words) {
    return test::fails_with([&] { load(text); }, ErrorCode::kInvalidArgument, words);
  }

  test::ScratchFolder folder_;
  Program program_;
};

TEST_F(Config, ReadsValuesAndLetsFlagsOverrideThem) {
  const Plan planned = plan(
      "version = 1\n[camera]\nwidth = 1280\n[inference]\nthreshold = 0.3\ntop_k = 2\n"
      "classes = ['traffic light', 2]\n[udp]\ndestination = '[::1]:5600'\n",
      {"--threshold", "0.6"});
  const auto settings = VideoSettings::of(planned.settings);
  EXPECT_EQ(settings.camera.width, 1280);
  EXPECT_EQ(settings.inference.properties,
            (Properties{{"threshold", "0.6"}, {"top-k", "2"}, {"classes", "traffic light,2"}}));
  EXPECT_EQ(planned.facts.udp_port, 5600);
}

TEST_F(Config, RelativePathsStartAtTheFile) {
  const VideoSettings settings =
      load("version = 1\n[source]\nlocation = 'a.mp4'\n[inference]\nmodel = 'ssd-mobilenet-v2'\n");
  EXPECT_EQ(settings.source.location, folder_ / "a.mp4");
  EXPECT_EQ(settings.inference.properties.at("model"), "ssd-mobilenet-v2");
}

TEST_F(Config, AFileThatComesLaterNeedsMoreThanABareWord) {
  EXPECT_TRUE(refused("version = 1\n[source]\nlocation = 'usb'", {"line 3", "mean 'camera'"}));
  EXPECT_EQ(load("version = 1\n[source]\nlocation = './usb'").source.location, folder_ / "./usb");
}

TEST_F(Config, ReadsFilesAsPeopleSaveThem) {
  const std::string text = "version = 1\r\n[camera]\r\nname = 'cam\xe9ra'\r\n";
  std::string wide = "\xff\xfe";
  for (const char letter : text) wide += {letter, '\0'};
  EXPECT_EQ(load(text).camera.name, "caméra");
  EXPECT_EQ(load("version\u00a0= 1\r[camera]\rname = 'a\u00a0b'").camera.name, "a\u00a0b");
  EXPECT_EQ(load(wide).camera.name, "caméra");
  EXPECT_EQ(load("\xef\xbb\xbfversion = 1\n[camera]\nfps = 25").camera.fps, 25);
}

TEST_F(Config, RefusesAKeyOfEndlessParts) {
  std::string key = "a";
  for (int part = 0; part < 50'000; ++part) key += ".a";
  EXPECT_TRUE(refused("version = 1\n" + key + " = 1", {"2000 dots"}));
  EXPECT_TRUE(refused("version = 1\n[" + key + "]", {"2000 dots"}));
  EXPECT_TRUE(refused("version = 1\n" + key.substr(0, 3999) + " = 1", {"line 2"}));
}

TEST_F(Config, NamesTheLineAndTheNearestRightThing) {
  EXPECT_TRUE(refused("version = 1\n[inference]\n\ntreshold = 0.5", {"line 4", "'threshold'"}));
  EXPECT_TRUE(refused("version = 1\n[encoder]\nbitrate = 900", {"line 3", "'bitrate_kbps'"}));
  EXPECT_TRUE(refused("version = 1\n[camera]\nthreshold = 1", {"line 3", "under [inference]"}));
  EXPECT_TRUE(refused("version = 1\nmodel = 'x'", {"line 2", "'model' under [inference]"}));
  EXPECT_TRUE(refused("version = 1\n[rstp]\n", {"line 2", "did you mean [rtsp]"}));
  EXPECT_TRUE(refused("version = 1\n[inference]\nbackend = 'ubs'", {"line 3", "mean 'usb'"}));
  EXPECT_TRUE(refused("version = 1\n[inference]\nthreshold = 50", {"line 3", "nearest is 1"}));
  EXPECT_TRUE(refused("version = 1\n[inference]\nthreshold = nan", {"line 3", "between"}));
  EXPECT_TRUE(refused("version = 1\n[camera]\nfps = '30'", {"line 3", "without quotes"}));
  EXPECT_TRUE(refused("version = 1\n[rtsp]\nlisten = '127.0.0.1:70000'", {"line 3", "HOST:PORT"}));
  EXPECT_TRUE(refused("version = 1\n[camera\n", {"line 2", "not TOML"}));
  EXPECT_TRUE(refused("version = 1\n[source]\nlocation = 'Camera'", {"line 3", "mean 'camera'"}));
  EXPECT_TRUE(refused("version = 1\n[source]\nlocation = 'DEMO'", {"line 3", "mean 'demo'"}));
  EXPECT_TRUE(refused("version = 2", {"line 1", "version = 1"}));
  EXPECT_TRUE(refused("", {"version = 1"}));
}

TEST_F(Config, SuggestsNothingWhenNothingIsClose) {
  for (const std::string text :
       {"[gps]", "[camera]\niso = 100", "gain = 1", "[inference]\nbackend = 'npu2000'"}) {
    EXPECT_TRUE(refused("version = 1\n" + text, {"line"})) << text;
    EXPECT_FALSE(refused("version = 1\n" + text, {"did you mean"})) << text;
  }
}

TEST_F(Config, PassesEverySharedSettingToItsElement) {
  const VideoSettings settings = load(
      "version = 1\n[inference]\nsegments = ['b, \"é\".tflite', '/c.tflite']\n"
      "candidate_threshold = 0.2\nmax_detections = 100000\nfade_time = 1\ncamera_motion = false");
  const Chain chain = plan_annotator(settings);
  const Properties &infer = chain.at(1).properties, &track = chain.at(2).properties;
  EXPECT_EQ(infer.at("candidate-threshold"), "0.2");
  EXPECT_EQ(infer.at("max-detections"), "100000");
  EXPECT_EQ(track.at("fade-time"), "1");
  EXPECT_EQ(track.at("camera-motion"), "false");

  gst_init(nullptr, nullptr);
  g_auto(GValue) segments = G_VALUE_INIT;
  g_value_init(&segments, GST_TYPE_ARRAY);
  ASSERT_TRUE(gst_value_deserialize(&segments, infer.at("segments").c_str()));
  ASSERT_EQ(gst_value_array_get_size(&segments), 2U);
  EXPECT_EQ(g_value_get_string(gst_value_array_get_value(&segments, 0)),
            folder_ / "b, \"é\".tflite");
  EXPECT_STREQ(g_value_get_string(gst_value_array_get_value(&segments, 1)), "/c.tflite");
  EXPECT_TRUE(refused("version = 1\n[inference]\nsegments = 'b.tflite'", {"line 3", "array"}));
}

TEST_F(Config, ListsEveryMistake) {
  EXPECT_TRUE(refused("version = 1\n[rtsp]\nusr = 'a'\n[camera]\nfps = 0", {"line 3", "line 5"}));
}

TEST_F(Config, BeyondLoopbackNeedsAPasswordOrConsent) {
  for (const std::string host : {"0.0.0.0", "[::]", "192.0.2.1"}) {
    const std::string open = "version = 1\n[rtsp]\nlisten = '" + host + ":8554'\n";
    EXPECT_TRUE(refused(open, {"user and password", "allow_anonymous"}));
    EXPECT_TRUE(refused(open + "user = 'a'\npassword = ''", {"both"}));
    EXPECT_TRUE(serves_rtsp(open + "user = 'a'\npassword = 'b'"));
    EXPECT_TRUE(serves_rtsp(open + "allow_anonymous = true"));
  }
  EXPECT_TRUE(serves_rtsp("version = 1\n[rtsp]\nlisten = 'localhost:1'"));
  EXPECT_TRUE(refused("version = 1\n[mavlink]\nuri = 'rtsp://a:b@c/feed'", {"never advertised"}));
}

TEST_F(Config, MistakesNeverShowThePassword) {
  for (const std::string line : {"password = 271828", "password = x271828", "pasword = '271828'",
                                 "password = \"271828", "password = 271828271828271828271828"}) {
    try {
      load("version = 1\n[rtsp]\n" + line);
      ADD_FAILURE() << line;
    } catch (const Error& error) {
      EXPECT_EQ(std::string(error.what()).find("271828"), std::string::npos) << error.what();
    }
  }
}

TEST_F(Config, TheDisplayAloneNeedsNoEncoder) {
  const std::string display = "version = 1\n[display]\nenabled = true\n";
  EXPECT_FALSE(plan(display).facts.needs_encoder);
  EXPECT_TRUE(plan(display, {"--rtsp", "127.0.0.1:0"}).facts.needs_encoder);
  EXPECT_TRUE(plan(display, {"--record", "x"}).facts.needs_encoder);
}

TEST_F(Config, AFlagMayStandForSeveralKeys) {
  const std::string serial = "version = 1\n[mavlink]\nserial = '/dev/serial0'\n";
  EXPECT_EQ(plan(serial, {"--mavlink", "127.0.0.1:14550", "--rtsp", "off", "--allow-anonymous"})
                .settings.given,
            (Properties{{"mavlink.connect", "127.0.0.1:14550"},
                        {"rtsp.enabled", "false"},
                        {"rtsp.allow_anonymous", "true"},
                        {"web.allow_anonymous", "true"}}));
}

TEST_F(Config, EveryKeyIsDeclaredOnce) {
  std::set<std::string> names;
  for (const Key& key : program_.plan({}).keys)
    EXPECT_TRUE(names.insert(key.name).second) << key.name;
  EXPECT_TRUE(names.contains("publish.url"));
}

}  // namespace
}  // namespace tpu::feed
