#include <gtest/gtest.h>

#include <future>

#include "driver/runtime/pacing.h"
#include "driver/sim/packager.h"
#include "tests/driver/rig.h"
#include "tests/support/errors.h"

namespace tpu::test {
namespace {

using namespace std::chrono_literals;
using sim::Fault;

class Recovery : public ::testing::Test {
 protected:
  /// The transfers from power-on to the end of the first inference.
  uint64_t transfers_to_first_result() const {
    Rig rig({model_});
    Session session(model_, rig.options());
    run_on_noise(session, 1);
    return rig.coral().report().transfers;
  }

  void survive(Fault fault, uint64_t transfer) const {
    SCOPED_TRACE(concat("fault ", static_cast<int>(fault), " at transfer ", transfer));
    Rig rig({model_});
    rig.coral().schedule(fault, transfer);
    SessionOptions options = rig.options();
    options.wait_for_device = true;
    auto session = std::make_unique<Session>(model_, options);
    EXPECT_EQ(run_on_noise(*session, 1), first_);
    EXPECT_EQ(run_on_noise(*session, 2), second_);
    EXPECT_EQ(rig.warnings().size(), 1U);
    EXPECT_EQ(session->stats().faults, session->stats().recoveries);
    EXPECT_EQ(rig.coral().report().violations, std::vector<std::string>());
  }

  const ModelPtr model_ = sim::package_plain_model(plain_classifier());
  const std::vector<Bytes> first_ = expected_on_noise(plain_classifier(), 1),
                           second_ = expected_on_noise(plain_classifier(), 2);
};

TEST_F(Recovery, EachTransferOfABootAndAnInferenceFailsInEachWay) {
  const uint64_t transfers = transfers_to_first_result();
  ASSERT_GT(transfers, 80U);
  // The time goes in waiting, so the cases overlap.
  constexpr uint64_t kLanes = 4;
  std::vector<std::future<void>> lanes;
  for (const Fault fault : sim::kFaults)
    for (uint64_t lane = 0; lane < kLanes; ++lane)
      lanes.push_back(std::async(std::launch::async, [=, this] {
        for (uint64_t transfer = lane; transfer < transfers; transfer += kLanes)
          survive(fault, transfer);
      }));
  for (std::future<void>& lane : lanes) lane.get();
}

// With a day's patience, a stop that waited for the device would never end.
TEST_F(Recovery, StoppingInterruptsEveryWait) {
  const uint64_t transfers = transfers_to_first_result();
  std::vector<std::future<void>> cases;
  for (const Fault fault : {Fault::kSilence, Fault::kUnplug})
    for (uint64_t transfer = 0; transfer < transfers; transfer += 3)
      cases.push_back(std::async(std::launch::async, [=, this] {
        Rig rig({model_});
        rig.coral().schedule(fault, transfer);
        SessionOptions options = rig.options();
        options.wait_for_device = true;
        options.patience = 24h;
        {
          Session session(model_, options);
          EXPECT_TRUE(eventually([&] {
            if (auto slot = session.try_acquire()) session.submit(std::move(*slot));
            session.collect(0ms);
            return rig.coral().report().transfers > transfer;
          }));
        }
        rig.coral().set_plugged(true);
        EXPECT_NO_THROW(rig.bus().open("0-1"));
      }));
  for (std::future<void>& one : cases) one.get();
}

TEST_F(Recovery, TheGreatestPatienceOutlastsASilence) {
  Rig rig({model_});
  SessionOptions options = rig.options();
  options.patience = std::chrono::milliseconds::max();
  Session session(model_, options);
  rig.coral().schedule(Fault::kSilence, 0);
  session.submit(session.try_acquire().value());
  EXPECT_FALSE(session.collect(400ms));
}

TEST_F(Recovery, ABlockingRunCanBeCancelledAndItsSlotComesBack) {
  Rig rig({model_});
  SessionOptions options = rig.options();
  options.patience = 24h;
  options.slots = 1;
  Session session(model_, options);
  const std::atomic<bool> cancel = true;
  const auto run = [&] { session.run(session.try_acquire().value(), &cancel); };
  rig.coral().schedule(Fault::kSilence, 0);
  EXPECT_TRUE(fails_with(run, ErrorCode::kCancelled, {}));
  EXPECT_FALSE(session.try_acquire());  // the silent Coral still has it

  rig.coral().set_plugged(false);
  ASSERT_TRUE(eventually([&] { return session.try_acquire().has_value(); }));
  EXPECT_TRUE(fails_with(run, ErrorCode::kCancelled, {}));
  rig.coral().set_plugged(true);
  EXPECT_EQ(run_on_noise(session, 1), first_);
}

TEST_F(Recovery, AWaitingSessionTakesTheCoralWhenItAppearsAndAgainOnAnotherPort) {
  Rig rig({model_}, {.devices = 2});
  rig.coral(0).set_plugged(false);
  rig.coral(1).set_plugged(false);
  SessionOptions options = rig.options();
  EXPECT_TRUE(fails_with([&] { Session(model_, options); }, ErrorCode::kDeviceAbsent,
                         {"no Coral", "plug one in"}));

  options.wait_for_device = true;
  Session session(model_, options);
  session.submit(session.try_acquire().value());
  EXPECT_EQ(session.collect(0ms).value().error()->code(), ErrorCode::kDeviceAbsent);
  EXPECT_EQ(session.stats().state, DeviceState::kWaiting);
  ASSERT_TRUE(eventually([&] { return rig.warnings().size() == 1; }));

  rig.coral(0).set_plugged(true);
  EXPECT_EQ(run_on_noise(session, 1), first_);
  rig.coral(0).set_plugged(false);
  ASSERT_TRUE(eventually([&] { return session.stats().state == DeviceState::kRecovering; }));
  rig.coral(1).set_plugged(true);
  EXPECT_EQ(run_on_noise(session, 2), second_);
  EXPECT_EQ(session.stats().port, "0-2");
}

TEST_F(Recovery, TheWarningNamesPowerCableAndClockOnceForAFlappingCoral) {
  Rig rig({model_}, {.fault_interval = 2});
  Session session(model_, rig.options());
  for (int run = 0; run < 9; ++run) EXPECT_EQ(run_on_noise(session, 1), first_);
  EXPECT_EQ(session.stats().faults, 4U);
  ASSERT_EQ(rig.warnings().size(), 1U);
  for (const char* word : {"simulated", "power", "cable", "clock"})
    EXPECT_NE(rig.warnings()[0].find(word), std::string::npos) << word;
}

TEST_F(Recovery, MissingFirmwareIsNamed) {
  Rig rig({model_});
  SessionOptions options = rig.options();
  options.firmware = nullptr;
  EXPECT_TRUE(fails_with([&] { Session(model_, options); }, ErrorCode::kFirmware,
                         {"boot loader", "tpuctl fetch"}));
}

TEST_F(Recovery, HarmlessAlarmsAreClearedAndOthersReopenTheCoral) {
  Rig rig({model_});
  Session session(model_, rig.options());
  for (const chip::Alarm alarm :
       {chip::kHeatWarningAlarm, chip::kSelfTestAlarm, chip::kFatalAlarm}) {
    rig.coral().raise_alarm(alarm);
    EXPECT_EQ(run_on_noise(session, 1), first_);
  }
  EXPECT_EQ(session.stats().faults, 0U);
  rig.coral().raise_alarm(chip::kOverheatAlarm);
  ASSERT_TRUE(eventually([&] { return session.stats().recoveries == 1; }));
  EXPECT_EQ(run_on_noise(session, 2), second_);
}

TEST_F(Recovery, TheTemperatureIsReadOnlyWhenAskedFor) {
  Rig rig({model_});
  rig.coral().set_celsius(91);
  SessionOptions options = rig.options();
  {
    Session session(model_, options);
    run_on_noise(session, 1);
    EXPECT_FALSE(session.stats().temperature_c);
  }
  options.read_temperature = true;
  Session session(model_, options);
  EXPECT_EQ(run_on_noise(session, 1), first_);
  ASSERT_TRUE(eventually([&] { return session.stats().temperature_c.has_value(); }));
  EXPECT_NEAR(*session.stats().temperature_c, 91, 0.3);
  ASSERT_EQ(rig.warnings().size(), 1U);
  EXPECT_NE(rig.warnings()[0].find("less work"), std::string::npos);
}

TEST(Pacing, RetriesSlowDownUntilTheCoralProvesItself) {
  runtime::Backoff backoff;
  for (const auto wait : {0ms, 50ms, 100ms, 200ms, 400ms, 800ms, 1600ms, 3200ms, 5000ms, 5000ms}) {
    EXPECT_EQ(backoff.after_failure(), wait);
    backoff.note_success();
  }
  for (int run = 0; run < runtime::Backoff::kProof; ++run) backoff.note_success();
  EXPECT_EQ(backoff.after_failure(), 0ms);
}

TEST(Pacing, PatienceFollowsTheMeasuredPausesUntilARunFails) {
  runtime::Patience patience;
  EXPECT_EQ(patience.before_run(400ms), 6s);
  patience.after_run(80ms);
  EXPECT_EQ(patience.before_run(400ms), 400ms + 4 * 80ms);
  patience.after_run(1ms);
  EXPECT_EQ(patience.before_run(400ms), 400ms + 4 * 70ms);
  EXPECT_EQ(patience.before_run(400ms), 6s);
  patience.after_run(1ms);
  EXPECT_EQ(patience.before_run(400ms), 404ms);
}

TEST(Pacing, AHotterChipRestsLonger) {
  EXPECT_EQ(runtime::rest_factor(84), 0);
  EXPECT_EQ(runtime::rest_factor(85), 1);
  EXPECT_EQ(runtime::rest_factor(95), 3);
}

}  // namespace
}  // namespace tpu::test
