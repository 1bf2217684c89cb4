#include <gtest/gtest.h>

#include <cmath>
#include <sstream>

#include "app/drone-feed/flight/mavlink/log_file.h"
#include "app/drone-feed/flight/mavlink/messages.h"
#include "app/drone-feed/flight/mavlink/vehicle.h"
#include "app/drone-feed/flight/mavlink/writing.h"
#include "app/drone-feed/flight/telemetry/locator.h"
#include "tests/support/corpus.h"
#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

using namespace std::chrono;
using mavlink::Packet;
using mavlink::write_report;
using vision::Step;

constexpr vision::Place kHome{47.4, 179.99995};
constexpr UtcTime kNoon = sys_days(2025y / 6 / 1) + 12h;

reading::Position flying(Step from_home, double height = 50) {
  return {.place = moved(kHome, from_home), .height = height, .velocity = {0, 10, 0}};
}

TEST(History, InterpolatesAndThenGoesStale) {
  History history;
  const auto at = [&](nanoseconds time) { return Locator::judge(history.at(time)); };
  EXPECT_EQ(at(0s).problem, "no telemetry");
  history.add(1s, flying({0, 0}, 40));
  history.add(1s, reading::Attitude{{.yaw = 350}});
  history.add(1s, reading::Clock{kNoon});
  history.add(2s, flying({4, 8}, 60));
  history.add(2s, reading::Attitude{{.yaw = 30}});
  const Aircraft between = at(1750ms);
  EXPECT_EQ(between.problem, "");
  EXPECT_NEAR(step_between(kHome, between.position.value().place).east, 6, 1e-3);
  EXPECT_DOUBLE_EQ(between.position->height, 55);
  EXPECT_NEAR(between.attitude.value().angles.yaw, 20, 1e-9);
  EXPECT_EQ(between.utc, kNoon + 750ms);
  EXPECT_NEAR(step_between(kHome, at(2500ms).position.value().place).east, 13, 1e-3);
  history.add(9s, flying({0, 0}));
  EXPECT_EQ(at(5s).problem, "the telemetry is stale");
  history.add(9s, reading::Gps{.has_fix = false});
  EXPECT_EQ(at(9s).problem, "no GPS fix");
  EXPECT_FALSE(at(9s).position);
}

TEST(Telemetry, ALogStartsAgainWithItsVideo) {
  History log;
  for (int second = 0; second < 60; ++second) {
    log.add(seconds(second), flying({0, 10.0 * second}, second));
  }
  Telemetry telemetry;
  telemetry.replay([&](History& held) { held = log; });
  telemetry.note_frame(100s, 0s);
  telemetry.note_frame(110s, 0s);
  EXPECT_EQ(telemetry.at(107s).position.value().height, 7);
  EXPECT_EQ(telemetry.at(112s).position.value().height, 2);
}

TEST(Telemetry, ForgetsOldReadings) {
  Telemetry telemetry;
  for (int second = 0; second < 60; ++second) {
    telemetry.add(seconds(second), flying({0, 10.0 * second}));
  }
  EXPECT_FALSE(telemetry.at(20s).position);
  EXPECT_TRUE(telemetry.at(40s).position);
}

class Mounted : public ::testing::Test {
 protected:
  Mounted() {
    for (const seconds time : {0s, 1s}) {
      telemetry_.add(time, flying({0, 10.0 * static_cast<double>(time.count())}));
      telemetry_.add(time, reading::Attitude{{.pitch = -15, .yaw = 90}});
    }
  }

  auto view(const ViewSettings& settings) {
    return Locator(settings).at(telemetry_, 1s, {640, 480}).view;
  }
  vision::Location centre(const ViewSettings& settings) {
    return view(settings).value().locate({0.5, 0.5}).value();
  }
  Step to_centre(const ViewSettings& settings) {
    return step_between(kHome, centre(settings).place);
  }

  Telemetry telemetry_;
};

TEST_F(Mounted, AddsTheMountAndTheLatency) {
  EXPECT_NEAR(to_centre({.hfov_degrees = 60, .pitch_degrees = -30}).east, 60, 1e-3);
  EXPECT_NEAR(to_centre({.hfov_degrees = 60, .pitch_degrees = -30, .latency_ms = 200}).east, 58,
              1e-3);
  EXPECT_EQ(view({}).reason, "no lens is given under [view]");
  EXPECT_EQ(view({.hfov_degrees = 60}).reason, "no pitch_degrees is given under [view]");
}

TEST_F(Mounted, FollowsAGimbalInEitherFrame) {
  const ViewSettings settings{.hfov_degrees = 60, .gimbal = true};
  EXPECT_EQ(view(settings).reason, "the gimbal does not report its angles");
  for (const bool from_north : {false, true}) {
    const Packet packet = write_report(reading::Gimbal{{.pitch = -45, .yaw = 90}, from_north}, 1ms);
    telemetry_.add(1s, read_report(packet).value().reading);
    EXPECT_NEAR(to_centre(settings).north, from_north ? 0 : -50, 1e-3);
    EXPECT_NEAR(to_centre(settings).east, from_north ? 60 : 10, 1e-3);
  }
}

TEST_F(Mounted, APoorFixWidensTheRadius) {
  const ViewSettings settings{.hfov_degrees = 60, .pitch_degrees = -75};
  telemetry_.add(1s, reading::Gps{.has_fix = true, .accuracy = 0.02});
  EXPECT_LT(centre(settings).radius, 3.5);
  telemetry_.add(1s, reading::Gps{.has_fix = true, .dilution = 4});
  EXPECT_GT(centre(settings).radius, 17);
}

class Following : public ::testing::Test {
 protected:
  std::vector<nanoseconds> times_;
  mavlink::Vehicle vehicle_{
      {}, [this](nanoseconds time, const reading::Reading&) { times_.push_back(time); }};
};

TEST_F(Following, TakesOutALinksDelaysAndSurvivesARestart) {
  vehicle_.handle(write_report(reading::Attitude{}, 50s), 10s);
  vehicle_.handle(write_report(reading::Attitude{}, 50100ms), 10500ms);
  vehicle_.handle(write_report(reading::Attitude{}, 50200ms), 13200ms);
  for (milliseconds time = 0s; time < 1s; time += 100ms) {
    vehicle_.handle(write_report(reading::Attitude{}, 1s + time), 20s + time);
  }
  ASSERT_GT(times_.size(), 3U);
  EXPECT_LE(abs(times_[1] - 10100ms), 10ms);
  EXPECT_LE(abs(times_[2] - 10200ms), 10ms) << "a link that is 3 s behind";
  EXPECT_EQ(times_.back(), 20900ms);
}

TEST_F(Following, HearsOneAircraftAndItsGimbal) {
  const auto from = [&](mavlink::Address sender, const reading::Reading& reading) {
    Packet packet = write_report(reading, 1s);
    packet.sender = sender;
    return vehicle_.handle(packet, 1s);
  };
  EXPECT_FALSE(from({255, 190}, flying({})));
  EXPECT_TRUE(from({7, 1}, flying({})));
  EXPECT_FALSE(from({7, 154}, reading::Attitude{})) << "the gimbal's own";
  EXPECT_TRUE(from({7, 154}, reading::Gimbal{}));
  from({7, 1}, reading::Position{});
  from({7, 1}, reading::Attitude{{NAN, 0, 0}});
  EXPECT_EQ(times_.size(), 2U);
  EXPECT_FALSE(vehicle_.requests({}, 2s).empty());
  EXPECT_FALSE(from({8, 1}, flying({})));
  EXPECT_TRUE(vehicle_.requests({}, 9s).empty()) << "either may be somebody else's";
}

TEST_F(Following, AsksOnlyForWhatComesTooSeldom) {
  const auto asked = [&](nanoseconds now) {
    std::vector<float> ids;
    for (const Packet& packet : vehicle_.requests({.channels = true}, now)) {
      ids.push_back(read_command(packet).value().parameters[0]);
    }
    return ids;
  };
  EXPECT_TRUE(asked(0s).empty());
  for (milliseconds time = 0ms; time < 1s; time += 20ms) {
    vehicle_.handle(write_report(reading::Attitude{}, time), time);
  }
  EXPECT_EQ(asked(1s), (std::vector<float>{33, 24, 2, 1, 245, 124, 242, 65}));
  EXPECT_TRUE(asked(2s).empty());
  EXPECT_EQ(asked(9s).at(0), 30) << "it has fallen silent";
  vehicle_.handle(write_report(reading::Landed{}, 0s), 10s);
  EXPECT_TRUE(asked(14s).empty()) << "with heartbeats lost, it could lower a rate that another set";
}

mavlink::LogSummary read_log(const Bytes& log, const reading::Handler& on_reading) {
  std::istringstream file(std::string(log.begin(), log.end()));
  mavlink::LogReader reader(file);
  while (const auto entry = reader.next()) {
    if (const auto report = read_report(entry->packet)) on_reading(entry->time, report->reading);
  }
  return reader.summary();
}

TEST(LogFile, KeepsAllThatIsSoundInADamagedOne) {
  Bytes log;
  for (int second = 0; second < 10; ++second) {
    for (const Packet& packet :
         {write_report(flying({}), seconds(second)), Packet{.id = 27, .payload = {0, 0xfd, 9}}}) {
      const Bytes entry = log_entry(kNoon + seconds(second), packet);
      log.insert(log.end(), entry.begin(), entry.end());
    }
  }
  int readings = 0;
  const auto read = [&] {
    readings = 0;
    return read_log(log, [&](nanoseconds, const reading::Reading&) { ++readings; });
  };
  EXPECT_EQ(read().start, kNoon);
  EXPECT_EQ(read().length, 9s);
  EXPECT_FALSE(read().is_cut_short || read().damaged_bytes > 0);
  EXPECT_EQ(readings, 10);
  log[log.size() / 2 + 20] ^= 1;
  log.resize(log.size() - 30);
  EXPECT_TRUE(read().is_cut_short);
  EXPECT_GT(read().damaged_bytes, 0U);
  EXPECT_EQ(readings, 8);
}

// The sums are node-mavlink's. tests/rigs/feed/mavlink compares each value.
TEST(LogFile, RealOnesReadAsAnotherImplementationReadsThem) {
  REQUIRE_CORPUS();
  const std::pair<const char*, std::array<double, 4>> logs[] = {
      {"copter", {705809.275052, 2871692.79, -309259.50691, -7475.76}},
      {"simulated_vtol", {212215.063196, 1010549.151, 26667.916185, 0}}};
  for (const auto& [name, expected] : logs) {
    std::array<double, 4> sums{};
    const auto add = [&](nanoseconds, const reading::Reading& reading) {
      if (const auto* position = std::get_if<reading::Position>(&reading)) {
        sums[0] += position->place.latitude + 2 * position->place.longitude;
        sums[1] += position->height + 2 * position->altitude;
      } else if (const auto* attitude = std::get_if<reading::Attitude>(&reading)) {
        sums[2] += attitude->angles.roll + 2 * attitude->angles.pitch + 3 * attitude->angles.yaw;
      } else if (const auto* gimbal = std::get_if<reading::Gimbal>(&reading)) {
        sums[3] += gimbal->angles.roll + 2 * gimbal->angles.pitch + 3 * gimbal->angles.yaw;
      }
    };
    const Bytes log = test::corpus_bytes(concat("telemetry/", name, ".tlog"));
    EXPECT_EQ(read_log(log, add).damaged_bytes, 0U);
    for (size_t i = 0; i < sums.size(); ++i) EXPECT_NEAR(sums[i], expected[i], 1e-5) << name;
  }
}

}  // namespace
}  // namespace tpu::feed
