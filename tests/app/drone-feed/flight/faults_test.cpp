// Flights with known truth and one fault each, from MAVLink's bytes to a place on the ground.
#include <gtest/gtest.h>

#include <iostream>
#include <map>
#include <random>
#include <sstream>
#include <utility>

#include "app/drone-feed/flight/mavlink/log_file.h"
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
using vision::Rotation;
using vision::Step;

enum class Fault {
  kNone,
  kLateLink,
  kStalledLink,
  kLostPackets,
  kRestart,
  kBadBootTime,
  kJump,
  kWalkOff,
  kMovedHome,
  kNoHome,
  kDisarmed,
  kOtherAircraft,
  kTracker,
  kOtherGimbal,
  kServoGimbal,
  kZoom,
  kTailsitter,
  kSecondGps,
  kSteppedClock,
  kBadStamp,
};
using enum Fault;

constexpr vision::Place kField{-33.5, 179.999};
constexpr milliseconds kTick(100), kLength(30'000);
constexpr double kGround = 600;

double in_seconds(nanoseconds time) { return duration<double>(time).count(); }

/// Of the frames that were looked at.
struct Tally {
  int right = 0, wrong = 0, withheld = 0;
  double first_radius = 0, last_radius = 0;
  std::string_view reason;

  int frames() const { return right + wrong + withheld; }
};

/// It circles and sways, and the fault lasts from `from_` to `to_`, if it is of a kind that ends.
class Trial {
 public:
  Trial(Fault fault, unsigned seed) : fault_(fault), random_(seed) {}

  void play_live(Tally& tally, const std::string& gimbal_frame = "") {
    mavlink::Parser parser;
    const auto link = transmit();
    auto next = link.begin();
    for (milliseconds frame = 1s; frame < kLength; frame += 5 * kTick) {
      for (; next != link.end() && next->first <= frame + 300ms; ++next) {
        parser.feed(encode(next->second),
                    [&](const Packet& packet) { vehicle_.handle(packet, next->first); });
      }
      look(frame, gimbal_frame, tally);
    }
  }

  void play_log(Tally& tally) {
    const double sign = between(-1, 1) < 0 ? -1 : 1;
    const auto step = round<milliseconds>(duration<double>(sign * std::pow(10, between(0.5, 6))));
    std::stringstream file;
    bool has_stepped = false;
    for (const auto& [arrival, packet] : transmit()) {
      const bool is_bad = arrival >= from_ && !std::exchange(has_stepped, true);
      const bool is_off = fault_ == kSteppedClock ? has_stepped : fault_ == kBadStamp && is_bad;
      const UtcTime stamp = sys_days(2025y / 6 / 1) + arrival + (is_off ? step : 0s);
      for (const uint8_t byte : log_entry(stamp, packet)) file.put(static_cast<char>(byte));
    }
    mavlink::LogReader reader(file);
    while (const auto entry = reader.next()) vehicle_.handle(entry->packet, entry->time);
    for (milliseconds frame = 1s; frame < kLength; frame += 5 * kTick) look(frame, "", tally);
  }

 private:
  double between(double least, double most) {
    return least + (most - least) * static_cast<double>(random_()) / UINT32_MAX;
  }
  milliseconds some_time(double least, double most) {
    return milliseconds(std::lround(between(least, most) * 10) * 100);
  }
  bool is(Fault fault, milliseconds time) const {
    return fault_ == fault && time >= from_ && time < to_;
  }
  bool since(Fault fault, milliseconds time) const { return fault_ == fault && time >= from_; }
  bool has_gimbal() const {
    return fault_ == kOtherGimbal || fault_ == kServoGimbal || fault_ == kZoom || is_gimballed_;
  }

  reading::Position position(milliseconds time) const {
    const double course = course_ + turn_ * in_seconds(time), radius = speed_ / turn_;
    return {.place = moved(kField, {radius * std::sin(course), -radius * std::cos(course)}),
            .height = height_,
            .altitude = kGround + height_,
            .velocity = {speed_ * std::cos(course), speed_ * std::sin(course), 0}};
  }
  vision::Angles airframe(milliseconds time) const {
    const double now = in_seconds(time);
    return {6 * std::sin(now * 0.9), -12 + 7 * std::sin(now * 0.7),
            (course_ + turn_ * now) / vision::kDegree};
  }
  Rotation camera(milliseconds time) const {
    if (has_gimbal()) return Rotation::of({0, -50, airframe(time).yaw + 20});
    return Rotation::of(airframe(time)) *
           Rotation::of({.pitch = is(kTailsitter, time) ? 45. : -45.});
  }
  double zoom(milliseconds time) const { return is(kZoom, time) ? 15 : 60; }

  reading::Position reported_position(milliseconds time) {
    reading::Position told = position(time);
    const double off = is(kJump, time)         ? size_
                       : since(kWalkOff, time) ? size_ / 20 * in_seconds(time - from_)
                                               : 0;
    told.place =
        moved(told.place, {off * 0.6 + between(-0.5, 0.5), off * 0.8 + between(-0.5, 0.5)});
    if (since(kMovedHome, time)) told.height += size_ - 60;
    if ((fault_ == kNoHome && time < to_) || is(kDisarmed, time)) told.height = told.altitude;
    return told;
  }

  std::vector<Packet> states(milliseconds time, milliseconds boot) const {
    const bool is_tailsitter = fault_ == kTailsitter;
    const mavlink::Heartbeat beat{.type = uint8_t(is_tailsitter ? 19 : 2),
                                  .autopilot = uint8_t(fault_ == kNoHome ? 12 : 3),
                                  .base_mode = uint8_t(is(kDisarmed, time) ? 81 : 209),
                                  .system_status = 4};
    std::vector packets{pack(beat, {1, 1}),
                        write_report(reading::Gps{.has_fix = fault_ != kSecondGps}, boot)};
    if (fault_ == kSecondGps) packets.push_back(pack(mavlink::Gps2Raw{.fix_type = 3}, {1, 1}));
    if (is_tailsitter)
      packets.push_back(
          pack(mavlink::ExtendedSysState{uint8_t(is(kTailsitter, time) ? 3 : 4), 2}, {1, 1}));
    return packets;
  }

  std::vector<Packet> sent_at(milliseconds time) {
    if (since(kRestart, time) && time < from_ + 3s) return {};
    milliseconds boot = since(kRestart, time) ? time - from_ : time + uptime_;
    if (fault_ == kBadBootTime && time == from_) boot = some_time(1, 2 * in_seconds(boot));
    std::vector<Packet> packets;
    const auto add = [&](const reading::Reading& reading, mavlink::Address sender = {1, 1}) {
      packets.push_back(write_report(reading, boot));
      packets.back().sender = sender;
    };
    if (fault_ == kTracker || fault_ == kOtherAircraft) {
      add(reading::Position{moved(kField, {900, 0}), 40, 640}, {2, 1});
      add(reading::Attitude{}, {2, 1});
      if (time % 1s == 500ms)
        packets.push_back(
            pack(mavlink::Heartbeat{0, uint8_t(fault_ == kTracker ? 5 : 2), 3, 209, 4}, {2, 1}));
    }
    if (time % 1s == 0s) std::ranges::copy(states(time, boot), std::back_inserter(packets));
    add(reading::Attitude{airframe(time)});
    if (time % (2 * kTick) == 0s) add(reported_position(time));
    if (fault_ == kOtherGimbal) add(reading::Gimbal{{0, -30, 90}}, {1, 171});
    if (fault_ == kServoGimbal) {
      add(reading::Gimbal{(Rotation::of(airframe(time)).inverse() * camera(time)).angles()});
    } else if (has_gimbal()) {
      add(reading::Gimbal{{0, -50, 20}}, {1, uint8_t(is_gimballed_ ? 1 : 154)});
    }
    if (fault_ == kZoom) add(reading::Zoom{zoom(time)}, {1, 100});
    return packets;
  }

  /// By their arrivals.
  std::multimap<milliseconds, Packet> transmit() {
    std::multimap<milliseconds, Packet> link;
    const milliseconds lag = some_time(1, 6);
    milliseconds arrival{0};
    for (milliseconds time{0}; time < kLength; time += kTick) {
      const milliseconds due = is(kLateLink, time)      ? time + lag
                               : is(kStalledLink, time) ? to_
                                                        : time;
      arrival = std::max(arrival, due + milliseconds(random_() % 30));
      for (const Packet& packet : sent_at(time)) {
        if (!is(kLostPackets, time) || between(0, 1) > 0.7) link.emplace(arrival, packet);
      }
    }
    return link;
  }

  void look(milliseconds time, const std::string& gimbal_frame, Tally& tally) {
    const ViewSettings settings{.hfov_degrees = 60,
                                .pitch_degrees = has_gimbal() ? 0. : -45.,
                                .gimbal = has_gimbal(),
                                .gimbal_frame = gimbal_frame};
    const vision::Spot spot{between(0.1, 0.9), between(0.3, 0.9)};
    const auto view = Locator(settings).at(telemetry_, time, {640, 480}).view;
    const auto found = view ? view->locate(spot) : vision::OrReason<vision::Location>(view.reason);
    if (!found) {
      ++tally.withheld;
      tally.reason = found.reason;
      return;
    }
    const vision::GroundView truth{vision::Lens::with_field_of_view(zoom(time)),
                                   4. / 3,
                                   {position(time).place, height_, camera(time)}};
    const auto real = truth.locate(spot);
    // A radius that is wide by default must not hide a fault, so half of it has to do.
    const bool is_right = real && !is(kDisarmed, time) &&
                          step_between(real->place, found->place).length() <= found->spread / 2;
    ++(is_right ? tally.right : tally.wrong);
    if (tally.first_radius == 0) tally.first_radius = found->spread;
    tally.last_radius = found->spread;
  }

  const Fault fault_;
  std::mt19937 random_;
  const milliseconds from_ = some_time(5, 15), to_ = from_ + some_time(4, 10),
                     uptime_ = some_time(20, 2000);
  const double speed_ = between(0, 20), height_ = between(25, 80), size_ = between(20, 120);
  const double course_ = between(0, 6), turn_ = between(0.02, 0.15);
  const bool is_gimballed_ = between(0, 1) < 0.3 && fault_ != kTailsitter;
  Telemetry telemetry_;
  mavlink::Vehicle vehicle_{{}, std::bind_front(&Telemetry::add, &telemetry_)};
};

Tally play(Fault fault, unsigned flights) {
  Tally tally;
  for (unsigned flight = 0; flight < flights; ++flight) {
    Trial trial(fault, 100 * flight + static_cast<unsigned>(fault));
    flight % 2 || fault >= kSteppedClock ? trial.play_log(tally) : trial.play_live(tally);
  }
  return tally;
}

TEST(TelemetryFaults, EachPositionIsWithinItsRadiusOrWithheld) {
  Tally all;
  for (int kind = 0; kind <= static_cast<int>(kBadStamp); ++kind) {
    const Tally tally = play(Fault(kind), 8);
    EXPECT_LE(tally.wrong, tally.frames() / 10) << "fault " << kind;
    all.right += tally.right;
    all.wrong += tally.wrong;
    all.withheld += tally.withheld;
  }
  std::cout << all.right << " right, " << all.wrong << " wrong, " << all.withheld << " withheld\n";
  EXPECT_GT(all.right, 3 * all.withheld);
}

TEST(TelemetryFaults, ThoseThatCanBeUndoneCostNothing) {
  for (const Fault fault : {kNone, kBadBootTime, kMovedHome, kTracker, kOtherGimbal, kZoom,
                            kSecondGps, kSteppedClock, kBadStamp}) {
    const Tally tally = play(fault, 4);
    EXPECT_GE(tally.right, tally.frames() * 0.98) << static_cast<int>(fault) << ' ' << tally.reason;
  }
}

TEST(TelemetryFaults, TheOthersGiveTheirReasons) {
  const std::pair<Fault, std::string_view> cases[] = {
      {kJump, "the GPS position has jumped or drifted"},
      {kWalkOff, "the GPS position has jumped or drifted"},
      {kNoHome, "the height is not known, as the autopilot has no home"},
      {kDisarmed, "the aircraft is on the ground"},
      {kOtherAircraft, "the telemetry is of several aircraft"},
      {kTailsitter, "a tailsitter's attitude is not known while it hovers"}};
  for (const auto& [fault, reason] : cases) EXPECT_EQ(play(fault, 2).reason, reason);
}

TEST(TelemetryFaults, ALogFromALateLinkIsAsGoodAsAny) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    Tally tally;
    Trial(kLateLink, seed).play_log(tally);
    EXPECT_EQ(tally.wrong, 0);
    EXPECT_LE(tally.withheld, 1);
  }
}

TEST(ServoGimbal, IsDoubtedUntilItShowsItselfOrIsNamed) {
  Tally found, named, misnamed;
  Trial(kServoGimbal, 1).play_live(found);
  Trial(kServoGimbal, 1).play_live(named, "body");
  Trial(kServoGimbal, 1).play_live(misnamed, "earth");
  EXPECT_EQ(found.right, found.frames());
  EXPECT_EQ(named.right, named.frames());
  EXPECT_GT(found.first_radius, 2 * named.first_radius);
  EXPECT_DOUBLE_EQ(found.last_radius, named.last_radius);
  EXPECT_GT(misnamed.wrong, 0);
}

TEST(RealLogs, GivePositionsInFlightAndNoneOnTheGround) {
  REQUIRE_CORPUS();
  struct Case {
    const char* name;
    seconds flying_from, flying_to, landed;
  };
  for (const auto& [name, flying_from, flying_to, landed] :
       {Case{"copter", 480s, 560s, 400s}, Case{"copter", 610s, 720s, 750s},
        Case{"simulated_vtol", 1s, 170s, 175s}}) {
    const Bytes log = test::corpus_bytes(concat("telemetry/", name, ".tlog"));
    std::istringstream file(std::string(log.begin(), log.end()));
    History history;
    mavlink::Vehicle vehicle({}, std::bind_front(&History::add, &history));
    mavlink::LogReader reader(file);
    while (const auto entry = reader.next()) vehicle.handle(entry->packet, entry->time);
    std::map<std::string_view, int> problems;
    for (seconds time = flying_from; time < flying_to; ++time)
      ++problems[Locator::judge(history.at(time)).problem];
    EXPECT_GE(problems[""], 0.95 * in_seconds(flying_to - flying_from))
        << name << testing::PrintToString(problems);
    EXPECT_EQ(Locator::judge(history.at(landed)).problem, "the aircraft is on the ground") << name;
  }
}

}  // namespace
}  // namespace tpu::feed
