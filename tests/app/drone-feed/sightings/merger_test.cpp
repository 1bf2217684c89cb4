#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "app/drone-feed/search/alerts.h"
#include "tests/app/drone-feed/sightings/survey.h"

namespace tpu::feed {
namespace {

Thing person(vision::Step at, vision::Step velocity = {}) {
  return {"person", at, 0.5, 0.5, 1.75, velocity};
}

void fly_out_and_back(Survey& survey) {
  survey.fly({-80, 0}, {80, 0});
  survey.fly({80, 6}, {-80, 6});
}

const Sighting& nearest(const Survey& survey, const std::vector<Sighting>& all,
                        const Thing& thing) {
  return *std::ranges::min_element(all, {},
                                   [&](const auto& one) { return survey.miss(one, thing); });
}

TEST(Merger, TheReturnLegFindsTheSameCarsAnywhereOnEarth) {
  for (const Place origin : {Place{47.3, 8.5}, {-40.2, -72.1}, {-16.8, 179.99995}, {78.2, 15.6}}) {
    Survey survey(
        {{"car", {0, 0}}, {"car", {0, 2.2}}, {"car", {5.5, 0}}, {"bus", {3, -4}, 18, 2.5, 3}});
    survey.origin = origin;
    fly_out_and_back(survey);
    const std::vector<Sighting> all = survey.sightings();
    ASSERT_EQ(all.size(), 4U) << origin.latitude;
    for (const Thing& thing : survey.things) {
      const Sighting& found = nearest(survey, all, thing);
      EXPECT_LT(survey.miss(found, thing), 0.7) << thing.label;
      EXPECT_EQ(found.label, thing.label);
      EXPECT_FALSE(found.moving);
    }
  }
}

TEST(Merger, ATrackThatLeapsToAnotherCarIsASecondSightingAndAsksForAPhoto) {
  Survey survey({{"car", {0, -10}}});
  survey.fly({-30, 0}, {-20, 0});
  EXPECT_TRUE(survey.merger.take_jumps().empty());
  survey.things[0].at = {0, 10};
  survey.fly({-20, 0}, {-10, 0});
  EXPECT_EQ(survey.merger.take_jumps(), std::vector{1});
  EXPECT_EQ(survey.sightings().size(), 2U);
}

TEST(Merger, WithRealSensorsCarsAreNotDoubledAndNineInTenAreWithinTheirRadius) {
  std::mt19937 random(1);
  const auto noise = [&](double deviation) {
    return std::normal_distribution(0.0, deviation)(random);
  };
  const vision::Uncertainty usual;
  int cars = 0, sightings = 0, inside = 0;
  for (int flight = 0; flight < 150; ++flight) {
    Survey survey({{"car", {-20, -15}}, {"car", {0, 0}}, {"car", {25, 18}}});
    const double place = std::hypot(usual.place_metres, usual.bias_metres);
    survey.errors = {{noise(place), noise(place)},
                     noise(usual.height_metres),
                     noise(usual.heading_degrees),
                     noise(usual.tilt_degrees),
                     noise(usual.time_seconds)};
    survey.fly({-80, 0}, {80, 0});
    for (const Thing& car : survey.things) {
      Logbook::Cursor whole;
      inside += std::ranges::any_of(survey.logbook.read(whole).sightings, [&](const auto& entry) {
        return survey.miss(entry.second, car) < entry.second.radius;
      });
    }
    survey.fly({80, 6}, {-80, 6});
    cars += 3;
    sightings += std::ssize(survey.sightings());
  }
  RecordProperty("inside", inside);
  RecordProperty("sightings", sightings);
  EXPECT_NEAR(1.0 * inside / cars, 0.91, 0.06);
  EXPECT_GE(sightings, cars);
  EXPECT_LT(sightings, cars * 1.06);
}

TEST(Merger, ACarThatWasMissedDoesNotTakeItsNeighboursSighting) {
  Survey survey({{"car", {0, 0}}, {"car", {2, 3}}});
  survey.things[1].is_hidden = [](double seconds) { return seconds < 16; };
  fly_out_and_back(survey);
  const std::vector<Sighting> all = survey.sightings();
  ASSERT_EQ(all.size(), 2U);
  EXPECT_LT(survey.miss(all[0], survey.things[0]), 0.7);
  EXPECT_LT(survey.miss(all[1], survey.things[1]), 0.7);
}

TEST(Merger, ATrackThatNeverReachesTheThresholdIsNoSighting) {
  Survey survey({{"car", {0, 0}}});
  survey.things[0].score = 0.49F;
  survey.fly({-80, 0}, {80, 0});
  EXPECT_TRUE(survey.sightings().empty());
  survey.after_frame = [&] {
    survey.things[0].score = std::lround(survey.now * 10) == 215 ? 0.5F : 0.3F;
  };
  survey.fly({80, 0}, {-80, 0});
  ASSERT_EQ(survey.sightings().size(), 1U);
  EXPECT_EQ(survey.sightings()[0].score, 0.5F);
}

TEST(Merger, WhatIsTheWrongSizeForItsClassIsDroppedWhereTheRangeIsKnown) {
  const auto count = [](const Thing& thing, double pitch, double height_error = 0,
                        std::string_view outage = "") {
    Survey survey({thing});
    survey.pitch = pitch;
    survey.errors.height = height_error;
    survey.outage = outage;
    survey.fly({-100, 0}, {60, 0});
    return survey.sightings().size();
  };
  const Thing building{"person", {0, 0}, 8, 8, 10}, phone{"car", {0, 0}, 0.15, 0.07, 0.01};
  for (const double pitch : {-30, -60, -90}) {
    EXPECT_EQ(count(building, pitch), 0U) << pitch;
    EXPECT_EQ(count(phone, pitch), 0U) << pitch;
    EXPECT_EQ(count(building, pitch, 0, "no GPS fix"), 1U) << pitch;
    for (const Thing& real : {person({0, 0}), Thing{"person", {0, 0}, 1.9, 0.6, 0.3},
                              Thing{"car", {0, 0}, 18, 2.5, 4}, Thing{"ship", {0, 0}, 70, 10, 5}}) {
      // Ground that lies 40 m higher or 25 m lower than it is taken to.
      for (const double error : {0, 40, -25})
        EXPECT_GE(count(real, pitch, error), 1U) << real.label << pitch << error;
    }
  }
}

TEST(Merger, OnlyLabelsThatDetectorsConfuseAreMerged) {
  for (const auto& [second_label, count] : {std::pair("van", 1U), {"tent", 2U}}) {
    Survey survey({{"car", {0, 0}}});
    survey.fly({-80, 0}, {80, 0});
    survey.things[0].label = second_label;
    survey.fly({80, 0}, {-80, 0});
    EXPECT_EQ(survey.sightings().size(), count) << second_label;
  }
}

TEST(Merger, AWalkerWhoPassesUnderTreesIsOneAndIsWhereLastSeen) {
  Survey survey({person({20, -20}, {0, 1.4})});
  survey.things[0].is_hidden = [](double seconds) { return std::fmod(seconds + 3, 10) < 4; };
  survey.fly({0, 0}, {3, 0}, 0.1);
  const std::vector<Sighting> all = survey.sightings();
  ASSERT_EQ(all.size(), 1U);
  EXPECT_TRUE(all[0].moving);
  EXPECT_LT(survey.miss(all[0], survey.things[0], 27), 1.5);
}

TEST(Merger, TwoWalkersArmInArmAreTwo) {
  Survey survey({person({0, 0}, {1.2, 0}), person({0, 0.8}, {1.2, 0})});
  survey.fly({-80, 0}, {80, 0});
  EXPECT_EQ(survey.sightings().size(), 2U);
}

TEST(Merger, SomeoneSeenFromLowDownIsPlacedAtTheirFeetHoweverTheCameraIsRolled) {
  for (const double roll : {0, 90, 180}) {
    Survey survey({person({25, 2})});
    survey.height = 7;
    survey.pitch = -15;
    survey.roll = roll;
    survey.fly({0, 0}, {3, 0}, 1);
    EXPECT_LT(survey.miss(survey.sightings().at(0), survey.things[0]), 0.5) << roll;
  }
}

TEST(Merger, WithNoFixASightingSaysWhyAndJoinsItsTwinOnceThereIsOne) {
  Survey survey({{"car", {0, 0}}});
  survey.fly({-80, 0}, {80, 0});
  survey.outage = "no GPS fix";
  survey.fly({80, 0}, {25, 0});
  const auto second = survey.logbook.find(2);
  ASSERT_TRUE(second);
  EXPECT_FALSE(second->place);
  EXPECT_EQ(second->why_no_place, "no GPS fix");
  survey.outage = "";
  survey.fly({25, 0}, {-80, 0});
  EXPECT_EQ(survey.sightings().size(), 1U);
}

TEST(Merger, WhatWasLostNearTheHorizonIsTheOneThatIsFoundThereLater) {
  Survey survey({person({100, 3}), person({100, 45})});
  survey.height = 10;
  survey.pitch = -15;
  survey.things[0].is_hidden = [](double seconds) { return seconds > 1 && seconds < 5; };
  survey.fly({0, 0}, {120, 0});
  const std::vector<Sighting> all = survey.sightings();
  ASSERT_EQ(all.size(), 2U);
  EXPECT_EQ(all[0].why_no_place, "too near the horizon");
  EXPECT_LT(survey.miss(all[1], survey.things[0]), 0.5);
  EXPECT_EQ(all[1].seconds, 0);
}

/// The car is seen with no fix on its second pass, so that it is two sightings for a while.
std::vector<Sighting> judge_twins(Verdict first, Verdict second) {
  Survey survey({{"car", {0, 0}}});
  survey.fly({-80, 0}, {80, 0});
  survey.outage = "no GPS fix";
  survey.fly({80, 0}, {25, 0});
  EXPECT_TRUE(survey.logbook.judge(1, first) && survey.logbook.judge(2, second));
  survey.outage = "";
  survey.fly({25, 0}, {-80, 0});
  return survey.sightings();
}

TEST(Merger, ASightingWithAVerdictIsNeverWithdrawnAndTheOtherJoinsIt) {
  const std::vector<Sighting> joined = judge_twins(Verdict::kNone, Verdict::kConfirmed);
  ASSERT_EQ(joined.size(), 1U);
  EXPECT_EQ(joined[0].id, 2);
  EXPECT_EQ(joined[0].verdict, Verdict::kConfirmed);
  EXPECT_LT(joined[0].seconds, 10);
  EXPECT_TRUE(joined[0].place);
  EXPECT_EQ(judge_twins(Verdict::kConfirmed, Verdict::kNone).size(), 1U);
  EXPECT_EQ(judge_twins(Verdict::kConfirmed, Verdict::kConfirmed).size(), 2U);
  EXPECT_EQ(judge_twins(Verdict::kDismissed, Verdict::kConfirmed).size(), 2U);
}

TEST(Merger, WhatWasConfirmedNearTheHorizonKeepsItsNumberAndGetsThePlace) {
  Survey survey({person({100, 3})});
  survey.height = 10;
  survey.pitch = -15;
  survey.things[0].is_hidden = [](double seconds) { return seconds > 1 && seconds < 5; };
  survey.after_frame = [&] { survey.logbook.judge(1, Verdict::kConfirmed); };
  survey.fly({0, 0}, {120, 0});
  const std::vector<Sighting> all = survey.sightings();
  ASSERT_EQ(all.size(), 1U);
  EXPECT_EQ(all[0].id, 1);
  EXPECT_LT(survey.miss(all[0], survey.things[0]), 0.5);
}

TEST(Merger, OnTheReturnLegOnlyWhatLooksTheSameStaysDismissed) {
  const auto alerts_after = [](const std::function<void(Thing&)>& change) {
    Survey survey({{"car", {0, 0}}});
    survey.fly({-80, 0}, {80, 0});
    survey.logbook.judge(1, Verdict::kDismissed);
    survey.merger.take_news();
    change(survey.things[0]);
    survey.fly({80, 0}, {-80, 0});
    return survey.merger.take_news().size();
  };
  EXPECT_EQ(alerts_after([](Thing&) {}), 0U);
  EXPECT_EQ(alerts_after([](Thing& car) { car.colour = {200, 30, 30}; }), 1U);
  EXPECT_EQ(alerts_after([](Thing& car) { car.north_side = 7; }), 1U);
  EXPECT_EQ(alerts_after([](Thing& car) { car.label = "van"; }), 1U);
}

TEST(Merger, WhatComesToADismissedPlaceThatWasSeenEmptyIsNews) {
  for (const auto& [absence, alerts] : {std::pair(1.0, 0U), {20.0, 1U}}) {
    Survey survey({person({20, 0})});
    survey.things[0].is_hidden = [until = 5 + absence](double now) {
      return now > 5 && now < until;
    };
    survey.fly({0, 0}, {0.04, 0}, 0.01);
    survey.logbook.judge(1, Verdict::kDismissed);
    survey.merger.take_news();
    survey.fly({0, 0}, {0.3, 0}, 0.01);
    EXPECT_EQ(survey.merger.take_news().size(), alerts) << absence;
  }
}

TEST(Merger, AGlimpseOfTwoFramesIsNoSighting) {
  Survey survey({{"car", {0, 0}}});
  survey.things[0].is_hidden = [](double seconds) { return seconds < 5.95 || seconds > 6.15; };
  survey.fly({-80, 0}, {80, 0});
  EXPECT_TRUE(survey.sightings().empty());
}

TEST(Merger, HoveringOverSomethingWritesNothingMore) {
  Survey survey({{"car", {20, 0}}});
  survey.fly({0, 0}, {0.05, 0}, 0.01);
  Logbook::Cursor cursor;
  EXPECT_EQ(survey.logbook.read(cursor).sightings.size(), 1U);
  survey.fly({0, 0}, {0.6, 0}, 0.01);
  EXPECT_TRUE(survey.logbook.read(cursor).sightings.empty());
}

TEST(Alerts, TellOfTheSurestAndCountTheRestAtALimitedRate) {
  const Place aircraft{-33, 151};
  Logbook logbook;
  Alerts alerts(logbook);
  const auto see = [&](const std::string& label, float score, std::optional<vision::Step> way) {
    Sighting sighting{.id = logbook.new_id(), .label = label, .score = score};
    if (way) sighting.place = moved(aircraft, *way);
    logbook.put(sighting, nullptr);
    alerts.add(sighting.id);
  };
  EXPECT_EQ(alerts.take_due(0, aircraft), std::nullopt);
  see("person", 0.6F, {{30, 29.5}});
  EXPECT_EQ(alerts.take_due(1, aircraft), "PERSON 42 M NE");
  see("dog", 0.5F, {{0, -8}});
  see("bär, Ursus arctos", 0.9F, {{100, -1}});
  see("cow", 0.99F, std::nullopt);
  EXPECT_EQ(alerts.take_due(3.9, aircraft), std::nullopt);
  EXPECT_EQ(alerts.banner(3.9), "PERSON 42 M NE");
  EXPECT_EQ(alerts.take_due(4, aircraft), "BÄR 100 M N +2");
  EXPECT_EQ(alerts.banner(9.1), "");
  see(std::string(200, 'x'), 0.9F, std::nullopt);
  EXPECT_EQ(alerts.take_due(10, aircraft), "XXXXXXXXXXXXXXXX SEEN");
}

TEST(Alerts, AMarkIsSaidToBeSavedOnlyOnceItIs) {
  Logbook logbook;
  Alerts alerts(logbook);
  Logbook::Cursor cursor;
  logbook.put({.id = 1, .label = "mark"}, nullptr);
  alerts.add_mark(1, 0);
  EXPECT_EQ(alerts.take_due(1, std::nullopt), std::nullopt);
  logbook.note_saved(logbook.read(cursor), cursor);
  EXPECT_EQ(alerts.take_due(1.5, std::nullopt), "MARK SAVED");
  logbook.put({.id = 2, .label = "mark"}, nullptr);
  alerts.add_mark(2, 10);
  EXPECT_EQ(alerts.take_due(13, std::nullopt), "MARK NOT SAVED");
}

}  // namespace
}  // namespace tpu::feed
