#include <gtest/gtest.h>

#include <fstream>
#include <set>

#include "app/drone-feed/base/footage.h"
#include "app/drone-feed/base/log.h"
#include "app/drone-feed/base/status.h"
#include "app/drone-feed/flight/links/advertised_uri.h"
#include "app/drone-feed/outputs/segment_store.h"
#include "app/drone-feed/video/plans.h"
#include "app/drone-feed/video/timeline.h"
#include "tests/support/scratch_folder.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

TEST(Redact, MasksPasswordsAndLeavesTheRest) {
  EXPECT_EQ(redact("from rtsp://me:p@ss/w@cam:554/a and http://x:80/y"),
            "from rtsp://me:***@cam:554/a and http://x:80/y");
  EXPECT_EQ(redact("http://cam/v?user=me&Password=abc&n=1"),
            "http://cam/v?user=me&Password=***&n=1");
  EXPECT_EQ(redact("100% a@b ://"), "100% a@b ://");
  EXPECT_EQ(redact("from rtsp://me:two words@cam/a: refused"), "from rtsp://me:***@cam/a: refused");
}

TEST(Printable, SpellsOutWhatATerminalWouldObey) {
  EXPECT_EQ(printable("a\nb\x1b[0m \xc2\x9b é \xff"), "a\\x0ab\\x1b[0m \\x9b é \uFFFD");
}

TEST(EscapeUrl, TakesAPasswordAsItWasTypedOrAlreadyEscaped) {
  EXPECT_EQ(escape_url("rtsp://me:p@ss#1 x@cam:554/a"), "rtsp://me:p%40ss%231%20x@cam:554/a");
  EXPECT_EQ(escape_url("rtsp://me:p%40ss@cam/a"), "rtsp://me:p%40ss@cam/a");
  EXPECT_EQ(escape_url("http://me:a/b@cam/v"), "http://me:a%2Fb@cam/v");
  EXPECT_EQ(escape_url("http://[::1]:80/me@home?a=b"), "http://[::1]:80/me@home?a=b");
}

TEST(Timeline, AFileKeepsItsSpacingAcrossLoopsAndMissingStamps) {
  Timeline line;
  EXPECT_EQ(line.schedule(80ms, 40ms, 1000ms), 1000ms);
  EXPECT_EQ(line.schedule(180ms, 40ms, 1001ms), 1100ms);
  EXPECT_EQ(line.schedule(80ms, 40ms, 1101ms), 1140ms);
  EXPECT_EQ(line.schedule(std::nullopt, 40ms, 1141ms), 1180ms);
  EXPECT_EQ(line.schedule(0ms, 40ms, 1181ms), 1220ms);
  EXPECT_EQ(line.schedule(1h, 40ms, 1221ms), 1260ms);
  EXPECT_EQ(line.schedule(1h + 40ms, 40ms, 5s), 5s) << "a long pause is not made up in a rush";
}

TEST(Timeline, ALiveFrameIsNeverInTheFutureAndAlwaysAfterTheLast) {
  Timeline line;
  EXPECT_EQ(line.place(0ms, 1020ms), 1020ms);
  EXPECT_EQ(line.place(40ms, 1045ms), 1045ms);
  EXPECT_EQ(line.place(80ms, 1110ms), 1085ms);
  EXPECT_EQ(line.place(0ms, 1120ms), 1120ms);
  EXPECT_GT(line.place(0ms, 1120ms), 1120ms);
}

TEST(SegmentStore, DeletesOnlyItsOwnOldestAndNumbersOnAfterARestart) {
  const test::ScratchFolder folder;
  std::ofstream(folder / "feed-holiday.ts") << std::string(5000, 'x');
  for (int run = 0; run < 5; ++run) {
    uint64_t freed = 0;
    SegmentStore store(folder.path(), 1000, freed);
    store.begin_segment();
    store.write_video(std::string(390, 'v'));
    store.write_results("{}\n");
  }
  std::multiset<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    names.insert(entry.path().filename().string().substr(0, 11));
  }
  EXPECT_EQ(names,
            (std::multiset<std::string>{"feed-000004", "feed-000004", "feed-000004", "feed-000005",
                                        "feed-000005", "feed-000005", "feed-holida"}));
}

TEST(Footage, PlacesOnlyTheFramesThatAreRecorded) {
  Footage footage;
  footage.begin(2s, "a.ts");
  footage.end(5s);
  footage.begin(9s, "b.ts");
  EXPECT_FALSE(footage.find(1s) || footage.find(6s));
  EXPECT_EQ(footage.find(4500ms).value().file, "a.ts");
  EXPECT_EQ(footage.find(4500ms).value().seconds, 2.5);
  EXPECT_EQ(footage.find(9s).value().file, "b.ts");
}

TEST(StatusLine, ShowsRatesAgeStateAndAlarms) {
  InferenceStats stats{.backend = "usb",
                       .device_state = "ready",
                       .frame_rate = 29.97,
                       .inference_rate = 27.6,
                       .result_age_ms = 45.2};
  EXPECT_EQ(status_line({stats}), "TPU READY  30 FPS  28 INF/S  45 MS");
  stats = {.backend = "sim", .device_state = "recovering", .simulated = true, .frame_rate = 25};
  EXPECT_EQ(status_line({.inference = stats, .undervoltage = true, .faults = {{"NO REC"}, {}}}),
            "LOW VOLTS  NO REC  SIM RECOVERING  25 FPS  0 INF/S");
}

TEST(AdvertisedUri, IsOneThatTheAskerCanOpen) {
  const Endpoint local{"127.0.0.1", 8554}, hotspot{"192.0.2.1", 8554}, remote{"192.0.2.7", 14550};
  const auto uri = [](const Endpoint& server, const std::optional<Endpoint>& peer,
                      const Facts& facts = {}) {
    return advertised_uri({.rtsp = server, .facts = facts}, peer);
  };
  EXPECT_EQ(uri(local, local), "rtsp://127.0.0.1:8554/feed");
  EXPECT_EQ(uri(local, remote), "");
  EXPECT_EQ(uri(local, std::nullopt), "");
  EXPECT_EQ(uri(hotspot, std::nullopt), "rtsp://192.0.2.1:8554/feed");
  const std::string everywhere = uri({"0.0.0.0", 8554}, local);
  EXPECT_TRUE(everywhere.ends_with(":8554/feed") && !everywhere.starts_with("rtsp://0."));
  EXPECT_EQ(uri(hotspot, remote, {.rtsp_has_password = true}), "");
  EXPECT_EQ(uri(hotspot, remote, {.rtsp_has_password = true, .udp_port = 5600}),
            "udp://0.0.0.0:5600");
}

}  // namespace
}  // namespace tpu::feed
