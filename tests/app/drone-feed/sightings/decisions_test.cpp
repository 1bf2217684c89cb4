// Random flights, with merges, verdicts, marks, a tight cap, kills and restarts.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <random>

#include "app/drone-feed/search/journal.h"
#include "app/drone-feed/search/searches.h"
#include "app/drone-feed/search/store.h"
#include "tests/app/drone-feed/sightings/survey.h"
#include "tests/support/scratch_folder.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;

/// What the pilot was told is saved.
struct Decision {
  Verdict verdict = Verdict::kNone;
  bool has_picture = false;
};

class Pilot {
 public:
  explicit Pilot(unsigned seed) : random_(seed) {}

  void fly() {
    Survey survey(scene());
    SightingStore::Progress progress;
    std::optional<SightingStore> store(std::in_place, folder_.path(), 60'000 + below(200'000),
                                       survey.logbook, progress);
    survey.logbook.begin({}, "a test");
    std::map<int, Verdict> given;
    survey.after_frame = [&] {
      if (below(25) == 0) survey.outage = below(2) ? "no GPS fix" : "";
      if (below(12) == 0) decide(survey.logbook, given);
      if (below(30) == 0) save(*store, survey.logbook, progress.run, given);
      if (below(300) == 0) judge_an_earlier_run(progress.run);
    };
    for (int leg = 0; leg < 3; ++leg)
      survey.fly({leg % 2 ? 60. : -60., 0}, {leg % 2 ? -60. : 60., 0});
    survey.merger.finish();
    for (const auto& [id, verdict] : given) {
      EXPECT_EQ(survey.logbook.find(id).value_or(Sighting{}).id, id) << "it was withdrawn";
    }
    Logbook::Cursor whole;
    merges += std::ssize(survey.logbook.read(whole).withdrawn);
    if (below(2)) {
      save(*store, survey.logbook, progress.run, given);
      store->finish();
    } else if (!progress.run.empty()) {
      std::ofstream(progress.run / kJournalFile, std::ios::app) << R"({"sighting":1,"lab)";
    }
  }

  void check() const {
    for (const auto& [run, decisions] : promised_) {
      const RunRecord stored = read_journal(run / kJournalFile);
      for (const auto& [id, decision] : decisions) {
        ASSERT_TRUE(stored.sightings.contains(id)) << run << ' ' << id;
        EXPECT_EQ(stored.sightings.at(id).verdict, decision.verdict) << run << ' ' << id;
        EXPECT_TRUE(!decision.has_picture || fs::exists(run / crop_file(id))) << run << ' ' << id;
      }
    }
  }

  bool has_lost_a_picture_to_the_cap() const {
    return std::ranges::any_of(pictures_, [](const fs::path& file) { return !fs::exists(file); });
  }

  int64_t merges = 0;

 private:
  unsigned below(unsigned limit) { return random_() % limit; }

  std::vector<Thing> scene() {
    std::vector<Thing> things;
    for (int i = 0; i < 10; ++i) {
      things.push_back({"car", {below(80) - 40., below(40) - 20.}});
      things.back().is_hidden = [phase = below(7)](double now) {
        return std::fmod(now + phase, 7) < 1;
      };
    }
    return things;
  }

  Verdict any_verdict() { return below(2) ? Verdict::kConfirmed : Verdict::kDismissed; }

  void decide(Logbook& logbook, std::map<int, Verdict>& given) {
    Logbook::Cursor whole;
    const RunRecord run = logbook.read(whole);
    if (run.sightings.empty() || below(6) == 0) {
      const int id = logbook.new_id();
      logbook.put(
          {.id = id, .label = "mark", .box = vision::kWholeFrame},
          std::make_shared<Photo>(Photo{std::string(4000, 'm'), std::make_shared<std::string>()}));
      given[id] = Verdict::kNone;
    } else if (const int newest = run.sightings.rbegin()->first; !given.contains(newest)) {
      logbook.judge(newest, given[newest] = any_verdict());
    }
  }

  void save(SightingStore& store, const Logbook& logbook, const fs::path& run,
            const std::map<int, Verdict>& given) {
    store.save_changes();
    while (store.save_a_photo()) continue;
    for (const auto& [id, verdict] : given) {
      ASSERT_TRUE(logbook.is_saved(id)) << id;
      const bool is_pictured = fs::exists(run / crop_file(id));
      if (is_pictured && verdict == Verdict::kDismissed) pictures_.insert(run / crop_file(id));
      promised_[run].try_emplace(
          id, Decision{verdict, verdict == Verdict::kNone ||
                                    (is_pictured && verdict == Verdict::kConfirmed)});
    }
  }

  void judge_an_earlier_run(const fs::path& present) {
    const Runs runs{folder_.path()};
    const int number = 1 + static_cast<int>(below(4));
    const fs::path run = runs.path_of(number);
    const int id = 1 + static_cast<int>(below(10));
    const Verdict verdict = any_verdict();
    Searches reviewer;
    if (run == present || !reviewer.open(runs, number)) return;
    for (const LogbookPtr& judged : reviewer.judge(std::to_string(number), id, verdict)) {
      SightingStore::Progress progress;
      SightingStore(runs.folder, std::nullopt, *judged, progress).finish();
      promised_[run][id] = {verdict};
    }
  }

  std::mt19937 random_;
  test::ScratchFolder folder_;
  std::map<fs::path, std::map<int, Decision>> promised_;
  std::set<fs::path> pictures_;
};

TEST(Decisions, NoVerdictOrMarkIsEverLost) {
  int64_t merges = 0;
  int capped = 0;
  for (unsigned seed = 1; seed <= 6; ++seed) {
    SCOPED_TRACE(seed);
    Pilot pilot(seed);
    for (int flight = 0; flight < 5; ++flight) {
      pilot.fly();
      pilot.check();
    }
    merges += pilot.merges;
    capped += pilot.has_lost_a_picture_to_the_cap();
  }
  EXPECT_GT(merges, 30);
  EXPECT_GT(capped, 3);
}

}  // namespace
}  // namespace tpu::feed
