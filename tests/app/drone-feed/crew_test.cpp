// A live key takes effect, whether or not its part was written to take it.
#include <gtest/gtest.h>

#include "app/drone-feed/config/live_settings.h"

namespace tpu::feed {
namespace {

struct LampSettings {
  int brightness = 1, socket = 1;

  Keys keys() {
    return section("lamp", {setting::live(setting::whole("brightness", brightness, {0, 9}, "")),
                            setting::whole("socket", socket, {0, 9}, "")});
  }
};

class LiveKeys : public ::testing::TestWithParam<bool> {
 protected:
  struct Lamp : Part {
    Lamp(LiveKeys& owner, const Settings& settings) : test(owner) {
      ++test.lamps_made_;
      test.shown_ = settings.get<LampSettings>().brightness;
    }
    bool adopt(const Settings& settings) override {
      if (GetParam()) test.shown_ = settings.get<LampSettings>().brightness;
      return GetParam();
    }

    LiveKeys& test;
  };

  Plan plan(const Settings& settings) {
    Plan made{settings};
    const auto check = [own = made.declare<LampSettings>()] {
      if (own.brightness == 9) refuse("it would blow");
    };
    made.add({.tag = "lamp", .check = check, .open = [this, settings] {
                return std::make_unique<Lamp>(*this, settings);
              }});
    return made;
  }
  void SetUp() override {
    live_.begin({plan({}).keys}, {});
    crew_.hire(plan({}));
    while (!crew_.has_tried(Stage::kOutput)) std::this_thread::yield();
  }
  void change(const Properties& values) {
    live_.change(values, [] {}).get();
  }
  bool comes_to(int brightness) const {
    const Nanoseconds deadline = uptime() + std::chrono::minutes(1);
    while (shown_ != brightness && uptime() < deadline) g_usleep(1000);
    return shown_ == brightness;
  }

  std::atomic<int> shown_ = 0, lamps_made_ = 0;
  Crew crew_;
  LiveSettings live_{crew_, [this](const Settings& settings) { return plan(settings); }};
};

TEST_P(LiveKeys, APartAdoptsAValueOrIsMadeAgainWithIt) {
  change({{"lamp.brightness", "5"}});
  EXPECT_TRUE(comes_to(5));
  EXPECT_EQ(lamps_made_, GetParam() ? 1 : 2);
  EXPECT_EQ(live_.values().at(0).second, "5");
}

TEST_P(LiveKeys, AValueThatFailsItsCheckOrNeedsARestartChangesNothing) {
  EXPECT_THROW(change({{"lamp.brightness", "9"}}), Error);
  change({{"lamp.socket", "2"}});
  EXPECT_TRUE(crew_.finish(uptime() + std::chrono::minutes(1)));
  EXPECT_EQ(shown_, 1);
  EXPECT_EQ(lamps_made_, 1);
  EXPECT_EQ(live_.values().at(0).second, "1");
}

INSTANTIATE_TEST_SUITE_P(Adopting, LiveKeys, ::testing::Bool());

}  // namespace
}  // namespace tpu::feed
