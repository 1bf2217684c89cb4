#include "app/drone-feed/search/searches.h"

#include <gtest/gtest.h>

#include "app/drone-feed/search/store.h"
#include "tests/app/drone-feed/sightings/survey.h"
#include "tests/support/scratch_folder.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;
using enum Membership::Kind;
using Names = std::vector<std::string>;

constexpr Place kField{47.3, 8.5};
/// By the sun at the field, it is then 12:34.
constexpr UtcTime kNoon = std::chrono::sys_days(2025y / 6 / 1) + 12h;

/// One start of the program.
struct Battery {
  Battery(const Runs& folder, std::vector<Thing> things, Membership::Kind kind = kFlight)
      : runs(folder), survey(std::move(things), searches.run()) {
    searches.set_source("a camera", kind);
    searches.resume(runs);
  }

  /// Gives the numbers that the pilot is told of.
  std::vector<int> fly(Place place = kField, std::optional<UtcTime> time = kNoon) {
    survey.origin = place;
    survey.logbook.begin(time.value_or(UtcTime()), "a camera");
    searches.note_fix(place, time);
    survey.merger.recall();
    survey.fly({-80, 0}, {80, 0});
    survey.merger.finish();
    survey.logbook.add({time.value_or(UtcTime()), place});
    save();
    return survey.merger.take_news();
  }

  void save() {
    for (const LogbookPtr& run : searches.all_runs()) {
      if (!run->is_stored()) SightingStore(runs.folder, std::nullopt, *run, ledger[run]).finish();
    }
  }

  Names listed() const {
    Names names;
    for (const Find& find : searches.present()->findings("").finds) names.push_back(find.name);
    return names;
  }

  Runs runs;
  Searches searches;
  Survey survey;
  std::map<LogbookPtr, SightingStore::Progress> ledger;
};

class SearchesTest : public testing::Test {
 protected:
  test::ScratchFolder scratch_;
  const Runs runs_{scratch_ / "sightings"};
  const Thing first_{"car", {-20, 0}}, second_{"car", {0, 10}}, third_{"car", {30, -10}};
};

TEST_F(SearchesTest, NumbersGoOnAndKnownObjectsGiveNoAlert) {
  {
    Battery first(runs_, {first_, second_});
    EXPECT_EQ(first.fly(), (std::vector{1, 2}));
    first.searches.judge("1", 1, Verdict::kDismissed);
    first.save();
  }
  Battery second(runs_, {first_, second_, third_});
  second.survey.errors.place = {1, -1};
  EXPECT_EQ(second.fly(kField, kNoon + 30min), std::vector{3});
  EXPECT_EQ(second.listed(), (Names{"2", "3"}));
  EXPECT_EQ(second.survey.logbook.verdict_of(1), Verdict::kDismissed);
  EXPECT_EQ(second.searches.judge("2", 2, Verdict::kConfirmed).size(), 2U) << "both runs saw it";
  second.searches.judge("1", 1, Verdict::kNone);
  second.save();

  Battery third(runs_, {third_});
  EXPECT_TRUE(third.fly(kField, kNoon + 1h).empty());
  EXPECT_EQ(third.listed(), (Names{"2", "1", "3"}));
  const Find both = third.searches.present()->numbered(2).at(0);
  EXPECT_EQ(both.run, "1");
  EXPECT_EQ(both.verdict, Verdict::kConfirmed);
  EXPECT_GT(both.views, second.survey.logbook.find(2).value_or(both).views);
}

TEST_F(SearchesTest, SomethingElseWhereADismissedObjectWasIsNews) {
  Battery first(runs_, {first_});
  first.fly();
  first.searches.judge("1", 1, Verdict::kDismissed);
  first.save();
  Thing other = first_;
  other.colour = {200, 30, 30};
  EXPECT_EQ(Battery(runs_, {other}).fly(), std::vector{2});
}

TEST_F(SearchesTest, AVerdictInFlightReachesAnObjectThatIsYetToBeSeenAgain) {
  Battery(runs_, {first_}).fly();
  Battery second(runs_, {first_});
  second.searches.judge("1", 1, Verdict::kConfirmed);
  second.fly();
  EXPECT_EQ(second.searches.present()->numbered(1).at(0).verdict, Verdict::kConfirmed);
  EXPECT_EQ(second.survey.logbook.ids(), std::vector{1});
}

TEST_F(SearchesTest, AnotherDayOrPlaceBeginsANewOne) {
  struct Case {
    std::optional<UtcTime> before, after;
    double metres;
    bool is_new;
  };
  const UtcTime late = kNoon + 11h;
  int number = 0;
  for (const auto& [before, after, metres, is_new] : {Case{kNoon, kNoon + 9h, 3000, false},
                                                      {late, late + 2h, 0, false},
                                                      {kNoon, std::nullopt, 0, false},
                                                      {std::nullopt, kNoon, 0, false},
                                                      {late, late + 7h, 0, true},
                                                      {kNoon, kNoon - 24h, 0, true},
                                                      {std::nullopt, std::nullopt, 8000, true}}) {
    SCOPED_TRACE(++number);
    const Runs runs{scratch_ / std::to_string(number)};
    Battery(runs, {first_}).fly(kField, before);
    Battery next(runs, {third_});
    EXPECT_EQ(next.fly(moved(kField, {metres, 0}), after), std::vector{is_new ? 1 : 2});
    EXPECT_EQ(next.listed().size(), is_new ? 1U : 2U);
    EXPECT_EQ(Searches().open(runs, 1)->runs.size(), is_new ? 1U : 2U);
  }
}

TEST_F(SearchesTest, OneThatThePilotAsksForOutlivesARestartWithNoFrame) {
  {
    Battery first(runs_, {first_, second_});
    first.fly();
    first.searches.begin_another();
    EXPECT_TRUE(first.listed().empty());
    first.save();
  }
  Battery next(runs_, {second_});
  EXPECT_EQ(next.fly(), std::vector{1});
  EXPECT_EQ(next.searches.open(runs_, 1)->ids(), (std::vector{1, 2}));
}

TEST_F(SearchesTest, TheDemoAndASinglePassStayOutOfIt) {
  Battery(runs_, {first_}).fly();
  EXPECT_EQ(Battery(runs_, {first_, second_}, kSinglePass).fly(), (std::vector{1, 2}));
  EXPECT_EQ(Battery(runs_, {first_, second_}, kSinglePass).fly(), (std::vector{1, 2}));
  EXPECT_EQ(Battery(runs_, {first_, second_}, kDemo).fly(), (std::vector{1, 2}));
  Battery next(runs_, {first_, third_});
  EXPECT_EQ(next.fly(), std::vector{2});
  EXPECT_EQ(next.searches.present()->runs.size(), 2U);
}

TEST_F(SearchesTest, NumbersThatWereGivenWhileTheDiskWasAwayAreKeptApart) {
  Battery(runs_, {first_, second_}).fly();
  Searches late;
  late.set_source("a camera", kFlight);
  late.run()->begin(kNoon, "a camera");
  late.run()->put({.id = late.run()->new_id(), .label = "mark"}, nullptr);
  late.resume(runs_);
  EXPECT_EQ(late.run()->new_id(), 3);
  late.judge("1", 1, Verdict::kDismissed);
  const std::vector<Find> ones = late.present()->numbered(1);
  ASSERT_EQ(ones.size(), 2U);
  EXPECT_EQ(ones[0].name, "1-1");
  EXPECT_EQ(ones[1].verdict, Verdict::kNone);
}

}  // namespace
}  // namespace tpu::feed
