// The payloads are laid out as Betaflight's msp.c and INAV's fc_msp.c write them.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "app/drone-feed/flight/msp/flight_controller.h"

namespace tpu::msp {
namespace {

using namespace std::chrono;
using Bytes = std::vector<uint8_t>;
using enum Command;

// 12 satellites, -33.8688 151.2093, 58 m, 5 m/s to the east, a dilution of 1.6
const Bytes kFix = {2,    12, 0, 8,    0xd0, 0xeb, 0x48, 0xb5, 0x20,
                    0x5a, 58, 0, 0xf4, 1,    0x84, 3,    160,  0};

Bytes reply(Command command, const Bytes& payload) {
  Bytes bytes = request(command, payload);
  bytes[2] = '>';
  return bytes;
}

const Bytes kBtfl = {'B', 'T', 'F', 'L'}, kInav = {'I', 'N', 'A', 'V'};
const Bytes kThirtyMetres = {0xb8, 0x0b, 0, 0, 0x9c, 0xff};

/// Betaflight's, with one byte of further modes. INAV's is the first 11 bytes.
Bytes status(bool armed, bool radio = true) {
  Bytes payload(23);
  payload[6] = armed ? 3 : 2;
  payload[15] = 1;
  payload[17] = 30;
  payload[18] = radio ? 0x80 : 0x84;
  return payload;
}

class Msp : public ::testing::Test {
 protected:
  /// The last reading that the reply gives.
  template <class Kind>
  std::optional<Kind> read(Command command, const Bytes& payload) {
    readings_.clear();
    for (const uint8_t byte : reply(command, payload)) controller_.receive({&byte, 1}, {});
    const Kind* last = readings_.empty() ? nullptr : std::get_if<Kind>(&readings_.back());
    return last ? std::optional(*last) : std::nullopt;
  }

  void identify(const Bytes& firmware, uint8_t minor) {
    controller_.receive(reply(kApiVersion, {0, 1, minor}), {});
    controller_.receive(reply(kFirmware, firmware), {});
  }

  /// What one round of answers gives.
  std::optional<double> height_when(const Bytes& state) {
    controller_.receive(reply(kAltitude, kThirtyMetres), {});
    controller_.receive(reply(kStatus, state), {});
    Bytes hovering = kFix;
    hovering[12] = hovering[13] = 0;
    const auto position = read<reading::Position>(kGps, hovering);
    return position ? std::optional(position->height) : std::nullopt;
  }

  /// Polls one that gives `answers_`. The result is the share of the time that the beeper is free.
  double run_for(nanoseconds span) {
    nanoseconds free{};
    for (const nanoseconds end = now_ + span; now_ < end; now_ += FlightController::kPollInterval) {
      const Bytes requests = controller_.poll(now_);
      if (!requests.empty()) last_request_ = now_;
      if (now_ - last_request_ >= 5s) free += FlightController::kPollInterval;
      for (size_t at = 4; at < requests.size(); at += 6) {
        const auto answer = answers_.find(Command{requests[at]});
        if (answer != answers_.end())
          controller_.receive(reply(answer->first, answer->second), now_);
      }
      keys_sent_ += std::ranges::count_if(requests, is_console_key);
    }
    return duration<double>(free) / span;
  }

  std::string shown(std::string_view text) const {
    const Bytes bytes = controller_.show(text);
    return bytes.empty() ? "nothing" : std::string(bytes.begin() + 10, bytes.end() - 1);
  }

  std::map<Command, Bytes> answers_ = {
      {kFirmware, kBtfl}, {kApiVersion, {0, 1, 48}}, {kStatus, status(true)}};
  nanoseconds now_ = 1h, last_request_{};
  std::ptrdiff_t keys_sent_ = 0;
  std::vector<reading::Reading> readings_;
  FlightController controller_{
      true, [this](nanoseconds, const reading::Reading& reading) { readings_.push_back(reading); }};
};

TEST_F(Msp, FramesBothVersions) {
  EXPECT_EQ(request(kAttitude), (Bytes{'$', 'M', '<', 0, 108, 108}));
  EXPECT_EQ(request(kSetText, Bytes{7, 1, 'A'}),
            (Bytes{'$', 'X', '<', 0, 7, 0x30, 3, 0, 7, 1, 'A', 0xad}));
  Bytes damaged = reply(kAttitude, Bytes(6));
  damaged[6] ^= 1;
  EXPECT_FALSE(controller_.receive(damaged, {}));
  EXPECT_FALSE(controller_.receive(request(kAttitude), {})) << "an echo of our own";
  EXPECT_TRUE(controller_.receive(reply(kSetText, {}), {}));
}

TEST_F(Msp, TurnsPitchUpwards) {
  const vision::Angles angles =
      read<reading::Attitude>(kAttitude, {0x85, 0xff, 200, 0, 0x0e, 1}).value().angles;
  EXPECT_DOUBLE_EQ(angles.roll, -12.3);
  EXPECT_DOUBLE_EQ(angles.pitch, -20);
  EXPECT_DOUBLE_EQ(angles.yaw, 270.5);
  EXPECT_FALSE(read<reading::Attitude>(kAttitude, Bytes(5)));
}

TEST_F(Msp, JoinsTheFixWithTheHeight) {
  EXPECT_DOUBLE_EQ(*read<reading::Gps>(kGps, kFix).value().dilution, 1.6) << "no height yet";
  identify(kInav, 5);
  controller_.receive(reply(kAltitude, kThirtyMetres), {});
  const reading::Position position = read<reading::Position>(kGps, kFix).value();
  EXPECT_DOUBLE_EQ(position.place.latitude, -33.8688);
  EXPECT_DOUBLE_EQ(position.place.longitude, 151.2093);
  EXPECT_EQ(position.height, 30);
  EXPECT_EQ(position.altitude, 58);
  EXPECT_NEAR(position.velocity.right, 5, 1e-9);
  EXPECT_EQ(position.velocity.down, 1);
  EXPECT_FALSE(read<reading::Position>(kGps, kFix)) << "the same fix again";
  Bytes flat = kFix;
  flat[0] = 1;
  EXPECT_FALSE(read<reading::Gps>(kGps, flat).value().has_fix);
}

TEST_F(Msp, ReadsEachFirmwaresClockAndBattery) {
  const UtcTime time = sys_days(2024y / 2 / 29) + 13h + 5min + 9s + 250ms;
  EXPECT_EQ(read<reading::Clock>(kClock, {0xe8, 7, 2, 29, 13, 5, 9, 250, 0}).value().utc, time);
  EXPECT_EQ(read<reading::Clock>(kClock, {0x5, 0x81, 0xe0, 0x65, 250, 0}).value().utc, time);
  EXPECT_FALSE(read<reading::Clock>(kClock, Bytes(6)));
  EXPECT_DOUBLE_EQ(read<reading::Battery>(kBattery, {168, 0, 0, 0, 0, 0, 0}).value().volts, 16.8);
  EXPECT_DOUBLE_EQ(
      read<reading::Battery>(kBattery, {255, 0, 0, 0, 0, 0, 0, 0x20, 0x0d}).value().volts, 33.6);
  EXPECT_EQ(read<reading::Channels>(kChannels, Bytes(68, 5)).value().pulses[17], 0x505);
}

TEST_F(Msp, FitsTextToTheOsdWhereThereIsOne) {
  EXPECT_EQ(shown("CAR"), "nothing");
  identify(kInav, 47);
  EXPECT_EQ(shown("CAR"), "nothing");
  identify(kBtfl, 46);
  EXPECT_TRUE(controller_.lacks_custom_messages());
  identify(kBtfl, 47);
  EXPECT_EQ(shown("person 42 m NE"), "PERSON 42 M NE");
  EXPECT_EQ(shown("PEDESTRIAN 142 M NE"), "PEDESTR 142 M NE");
  EXPECT_EQ(shown("v\u00e9lo\n"), "V?LO?");
  EXPECT_EQ(shown(std::string(300, 'x')), std::string(16, 'X'));
  EXPECT_EQ(shown(""), " ");
}

TEST_F(Msp, TakesBetaflightsHeightOnlyWhileItIsArmed) {
  identify(kBtfl, 47);
  EXPECT_EQ(height_when({}), std::nullopt) << "not known";
  EXPECT_EQ(height_when(status(false)), 0);
  EXPECT_EQ(height_when(status(true)), std::nullopt) << "it may be from before the arming";
  EXPECT_EQ(height_when(status(true)), 30);
  EXPECT_EQ(height_when(status(false)), 0) << "it may be from after the disarming";
}

TEST_F(Msp, EitherFirmwareHasLandedWhileDisarmed) {
  for (const bool armed : {false, true}) {
    Bytes state = status(armed);
    identify(kBtfl, 47);
    EXPECT_EQ(read<reading::Landed>(kStatus, state).value().is_landed, !armed);
    identify(kInav, 5);
    state.resize(11);
    EXPECT_EQ(read<reading::Landed>(kStatus, state).value().is_landed, !armed);
    EXPECT_EQ(height_when(state), armed ? 30 : 0);
  }
}

TEST_F(Msp, LetsALostAircraftBeepAndNoticesItsReturn) {
  for (const Bytes& back : {status(false), status(true, false)}) {
    answers_[kStatus] = back;
    run_for(31s);
    EXPECT_EQ(run_for(1min), 0);
    EXPECT_FALSE(controller_.guard().is_sparing());
    answers_[kStatus] = status(false, false);
    EXPECT_GE(run_for(1min), 0.8);
    EXPECT_GE(run_for(10min), 0.8);
    EXPECT_TRUE(controller_.guard().is_sparing());
  }
}

TEST_F(Msp, PollsOnThroughARadiosStutter) {
  answers_[kStatus] = status(false, false);
  run_for(700ms);
  answers_[kStatus] = status(false);
  EXPECT_EQ(run_for(20s), 0);
}

TEST_F(Msp, LetsItBeepWhenItCannotTell) {
  const auto sound = std::exchange(answers_, {});
  EXPECT_GE(run_for(10min), 0.8) << "never heard";
  answers_ = sound;
  run_for(31s);
  EXPECT_EQ(run_for(1min), 0);
  answers_[kStatus] = Bytes(17);
  EXPECT_GE(run_for(10min), 0.8) << "no word of the radio";
  answers_ = sound;
  run_for(31s);
  answers_.clear();
  EXPECT_GE(run_for(10min), 0.8) << "last heard in flight";
}

TEST_F(Msp, KeepsPollingFirmwareThatBeepsRegardless) {
  answers_ = {{kFirmware, kBtfl}, {kApiVersion, {0, 1, 47}}, {kStatus, status(false, false)}};
  EXPECT_EQ(run_for(1min), 0);
  answers_ = {{kFirmware, kInav}, {kApiVersion, {0, 2, 5}}, {kStatus, Bytes(11)}};
  EXPECT_EQ(run_for(1min), 0);
}

TEST_F(Msp, ExpectsAnswersOnlyJustAfterAsking) {
  answers_[kStatus] = status(false, false);
  run_for(10s);
  int chances = 0;
  for (int step = 0; step < 300; ++step) {
    run_for(100ms);
    if (!controller_.guard().are_answers_due(now_)) continue;
    ++chances;
    EXPECT_GT(now_ - last_request_, 500ms);
    EXPECT_LT(now_ - last_request_, 2500ms);
  }
  EXPECT_GT(chances, 5);
}

TEST_F(Msp, SendsNoNeedlessConsoleKey) {
  const auto sound = std::exchange(answers_, {});
  run_for(5s);
  EXPECT_EQ(keys_sent_, 0) << "it may be starting, and miss part of a request";
  answers_ = sound;
  run_for(1min);
  EXPECT_EQ(keys_sent_, 2) << "the firmware's name is asked for once";
  EXPECT_EQ(shown("#1 $M<"), "?1 ?M<");
  for (int number = 0; number < 2000; ++number) {
    const Bytes bytes = controller_.show(std::to_string(number));
    EXPECT_TRUE(std::ranges::none_of(bytes, is_console_key)) << number;
  }
}

}  // namespace
}  // namespace tpu::msp
