#include "app/drone-feed/search/store.h"

#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "app/drone-feed/search/journal.h"
#include "app/drone-feed/search/map_files.h"
#include "app/drone-feed/search/searches.h"
#include "tests/support/errors.h"
#include "tests/support/scratch_folder.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;

std::string text_of(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

uint64_t bytes_under(const fs::path& folder) {
  uint64_t bytes = 0;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) bytes += entry.file_size();
  }
  return bytes;
}

struct Flown {
  explicit Flown(const fs::path& folder, uint64_t cap = 100'000'000)
      : store(std::in_place, folder, cap, logbook, progress) {
    logbook.begin(UtcTime(std::chrono::hours(480'000)), "a test");
  }

  void see(int count, size_t photo_bytes = 100) {
    const auto photo = std::make_shared<Photo>(
        Photo{std::string(photo_bytes, 'c'), std::make_shared<std::string>("around")});
    for (int i = 0; i < count; ++i) {
      const int id = logbook.new_id();
      const Place place{-33.5 + id * 1e-4, 151.25};
      logbook.put({.id = id,
                   .label = "person",
                   .score = 0.75F,
                   .views = 4,
                   .place = place,
                   .radius = 4.5,
                   .seen_from = place,
                   .box = vision::Box{0.25F, 0.5F, 0.75F, 1}},
                  photo);
      logbook.add({.place = place, .height = 30, .in_view = {place, place, place}});
      store->save_changes();
      store->save_a_photo();
    }
  }

  Searches searches;
  Logbook& logbook = *searches.run();
  SightingStore::Progress progress;
  std::optional<SightingStore> store;
};

class Store : public testing::Test {
 protected:
  test::ScratchFolder scratch_;
  fs::path folder_ = scratch_ / "sightings", first_ = folder_ / "0001";
};

TEST_F(Store, TheJournalAloneGivesTheSameFiles) {
  Flown run(folder_);
  run.see(4);
  run.logbook.put({.id = run.logbook.new_id(), .label = "mark", .why_no_place = "no GPS fix"}, {});
  run.logbook.withdraw(2);
  run.logbook.judge(3, Verdict::kDismissed);
  run.logbook.judge(4, Verdict::kConfirmed);
  EXPECT_EQ(run.store->finish(), 3U);
  const RunRecord stored = read_journal(first_ / kJournalFile);
  EXPECT_EQ(to_geojson(findings_of(stored)), text_of(first_ / "sightings.geojson"));
  EXPECT_EQ(to_report(findings_of(stored)), text_of(first_ / "report.html"));
  EXPECT_FALSE(fs::exists(first_ / crop_file(2)));
  for (const char* name : {"sightings.geojson", "sightings.kml", "sightings.gpx", "report.html"}) {
    const std::string text = text_of(first_ / name);
    EXPECT_EQ(text.find("person 3"), std::string::npos) << name;
    EXPECT_NE(text.find("confirmed by the pilot"), std::string::npos) << name;
  }
}

TEST_F(Store, AJournalThatLostItsPowerAtAnyByteGivesEachWholeLine) {
  Flown(folder_).see(2);
  const std::string whole = text_of(first_ / kJournalFile);
  for (size_t length = whole.find('\n') + 1; length < whole.size(); length += 37) {
    const std::string kept = whole.substr(0, length);
    // A file system may also have made the file longer, and not yet filled it.
    std::ofstream(first_ / kJournalFile) << kept << std::string(length % 2 * 50, '\0');
    const Flown next(folder_);
    size_t expected = 0;
    for (size_t at = 0; (at = kept.find("{\"sighting\"", at + 1)) != std::string::npos;) {
      expected += kept.find('}', at) != std::string::npos;
    }
    const RunRecord stored = read_journal(first_ / kJournalFile);
    EXPECT_EQ(stored.sightings.size(), expected) << length;
    EXPECT_EQ(text_of(first_ / "sightings.gpx"), to_gpx(findings_of(stored)));
  }
}

TEST_F(Store, LeavesAloneWhatIsNewerInUseOrNotItsOwn) {
  Flown busy(folder_);
  busy.see(1);
  const std::string newer = "{\"format\":\"tpuinfer-sightings\",\"version\":2,\"x\":1}\n";
  for (const char* name : {"0002", "0003"}) fs::create_directory(folder_ / name);
  std::ofstream(folder_ / "0002" / kJournalFile) << newer;
  std::ofstream(folder_ / "0003" / kJournalFile) << std::string(200'000, 'x');
  Flown next(folder_, 100'000);
  next.see(3, 10'000);
  EXPECT_EQ(next.progress.run, folder_ / "0004");
  EXPECT_FALSE(fs::exists(first_ / kReportFile));
  EXPECT_EQ(text_of(folder_ / "0002" / kJournalFile), newer);
  EXPECT_EQ(bytes_under(folder_ / "0003"), 200'000U);
}

TEST_F(Store, ADamagedFirstLineHidesNothing) {
  Flown(folder_).see(30);
  const std::string whole = text_of(first_ / kJournalFile);
  for (const auto& [start, length] :
       {std::pair<size_t, size_t>(0, 1), {25, 12}, {0, whole.find('\n') + 1}}) {
    std::ofstream(first_ / kJournalFile) << std::string(whole).replace(start, length, length, '\0');
    fs::remove(first_ / kReportFile);
    const Flown next(folder_);
    EXPECT_EQ(Runs{folder_}.numbers(), std::vector{1});
    EXPECT_NE(text_of(first_ / kReportFile).find("30 sightings"), std::string::npos) << length;
  }
}

TEST_F(Store, AClockThatIsSetLaterCorrectsWhatWasSaved) {
  Flown run(folder_);
  run.see(2);
  const std::chrono::hours step(1000);
  run.logbook.step_clock(step);
  run.store->finish();
  const RunRecord stored = read_journal(first_ / kJournalFile);
  EXPECT_EQ(stored.started, UtcTime(std::chrono::hours(481'000)));
  EXPECT_EQ(stored.sightings.at(1).first_seen, UtcTime(step));
  EXPECT_EQ(stored.path.at(0).time, UtcTime(step));
}

TEST_F(Store, AtTheCapUnconfirmedPicturesGoFirstAndThenOnlyRunsWithNoDecision) {
  constexpr uint64_t kCap = 300'000;
  const auto fly = [&](Verdict verdict = Verdict::kNone, size_t photo_bytes = 10'000) {
    Flown run(folder_, kCap);
    run.see(10, photo_bytes);
    run.logbook.judge(4, verdict);
    run.store->finish();
    EXPECT_LE(bytes_under(folder_), kCap);
  };
  fly(Verdict::kConfirmed);
  fly();
  std::ofstream(folder_ / "0002/notes.txt") << "mine";
  fly();
  EXPECT_EQ(Runs{folder_}.numbers(), (std::vector{1, 2, 3}));
  EXPECT_FALSE(fs::exists(first_ / crop_file(3)));
  EXPECT_EQ(text_of(first_ / kReportFile).find(crop_file(3)), std::string::npos);
  for (int i = 0; i < 12; ++i) fly(Verdict::kNone, 2000);
  EXPECT_EQ(bytes_under(folder_ / "0002"), 4U);
  EXPECT_EQ(read_journal(first_ / kJournalFile).sightings.at(4).verdict, Verdict::kConfirmed);
  EXPECT_TRUE(fs::exists(first_ / crop_file(4)));
  EXPECT_TRUE(fs::exists(folder_ / "0014" / crop_file(1))) << "the last flight's pictures";
}

TEST_F(Store, ARunThatFillsTheCapStillSavesVerdictsAndCountsWhatItLoses) {
  constexpr uint64_t kCap = 300'000;
  Flown run(folder_, kCap);
  run.see(1, 10'000);
  run.logbook.judge(1, Verdict::kConfirmed);
  run.see(49, 10'000);
  EXPECT_TRUE(fs::exists(first_ / crop_file(1)) && fs::exists(first_ / crop_file(50)));
  EXPECT_FALSE(fs::exists(first_ / crop_file(2)));
  run.see(250);
  run.logbook.judge(300, Verdict::kConfirmed);
  const size_t saved = *run.store->finish();
  EXPECT_LE(bytes_under(folder_), kCap);
  EXPECT_NE(text_of(first_ / "sightings.kml").find("person 300"), std::string::npos);
  EXPECT_TRUE(test::fails_with([&] { run.searches.report_losses(folder_); }, ErrorCode::kIo,
                               {concat(300 - saved, " sightings were lost, 0 with")}));
}

TEST_F(Store, AnEarlierRunTakesAVerdictOnceItIsNoLongerBeingWritten) {
  std::optional<Flown> run(folder_);
  run->see(2);
  Searches reviewer;
  const LogbookPtr opened = reviewer.open({folder_}, 1)->runs[0];
  EXPECT_TRUE(reviewer.judge("1", 3, Verdict::kDismissed).empty());
  EXPECT_EQ(reviewer.judge("1", 1, Verdict::kDismissed).size(), 1U);
  SightingStore::Progress progress;
  const auto amend = [&] { SightingStore(folder_, std::nullopt, *opened, progress).finish(); };
  EXPECT_TRUE(test::fails_with(amend, ErrorCode::kIo, {"another program is writing"}));
  EXPECT_FALSE(opened->is_saved(1));
  run->logbook.judge(2, Verdict::kConfirmed);
  run->see(1);
  run.reset();
  amend();
  EXPECT_TRUE(opened->is_saved(1) && opened->is_stored());
  const std::string gpx = text_of(first_ / "sightings.gpx");
  EXPECT_EQ(gpx.find("person 1"), std::string::npos);
  EXPECT_NE(gpx.find("confirmed by the pilot"), std::string::npos) << "the other's verdict";
  EXPECT_NE(gpx.find("person 3"), std::string::npos);
}

TEST_F(Store, AVerdictOnARunThatHasBeenDeletedBringsItBack) {
  Flown(folder_).see(2);
  Searches reviewer;
  const LogbookPtr opened = reviewer.open({folder_}, 1)->runs[0];
  Flown(folder_).see(1);
  fs::remove_all(first_);
  reviewer.judge("1", 2, Verdict::kConfirmed);
  SightingStore::Progress progress;
  SightingStore(folder_, std::nullopt, *opened, progress).finish();
  EXPECT_EQ(read_journal(first_ / kJournalFile).sightings.at(2).verdict, Verdict::kConfirmed);
}

TEST_F(Store, AFolderThatIsRemovedIsMadeAgainWithEverySighting) {
  Flown run(folder_);
  run.see(3);
  fs::remove_all(folder_);
  EXPECT_TRUE(test::fails_with([&] { run.see(1); }, ErrorCode::kIo, {"has gone"}));
  run.store.emplace(folder_, 1'000'000, run.logbook, run.progress);
  run.store->finish();
  EXPECT_EQ(read_journal(first_ / kJournalFile).sightings.size(), 4U);
  EXPECT_TRUE(fs::exists(first_ / crop_file(4)));
}

TEST(MapFiles, ThePathIsCutWhereItCrossesThe180thMeridian) {
  const RunRecord run{.path = {{.place = {-16, 179.9}}, {.place = {-17, -179.9}}}};
  EXPECT_NE(to_geojson(findings_of(run))
                .find("[[[179.9,-16.0],[180.0,-16.5]],[[-180.0,-16.5],[-179.9,-17.0]]]"),
            std::string::npos);
  EXPECT_NE(to_kml(findings_of(run)).find("</LineString><LineString>"), std::string::npos);
  EXPECT_NE(to_gpx(findings_of(run)).find("</trkseg><trkseg>"), std::string::npos);
}

TEST(MapFiles, TheConfirmedComeFirstAndLookDifferent) {
  RunRecord run;
  run.sightings[1] = {.id = 1, .label = "car", .score = 1, .place = Place{1, 2}};
  run.sightings[2] = run.sightings[1];
  run.sightings[2].id = 2;
  run.sightings[2].verdict = Verdict::kConfirmed;
  const Findings findings = findings_of(run);
  for (const auto& [text, confirmed, other] :
       {std::tuple(to_geojson(findings), "#12B76A", "#D92D20"),
        {to_kml(findings), ">#confirmed<", ">#unjudged<"},
        {to_gpx(findings), "Flag, Green", "Pin, Red"},
        {to_report(findings), "id=s2 class=confirmed", "id=s1 class=unjudged"}}) {
    EXPECT_LT(text.find(confirmed), text.find(other)) << text;
    EXPECT_NE(text.find(other), std::string::npos) << text;
  }
}

TEST(MapFiles, OnlyAMarkTakesTheAircraftsPlaceAndSaysSo) {
  RunRecord run;
  run.sightings[1] = {
      .id = 1, .label = "mark", .why_no_place = "sky", .seen_from = Place{1.5, 2.5}};
  run.sightings[2] = {.id = 2, .label = "car", .score = 1, .seen_from = Place{3.5, 4.5}};
  for (const auto write : {to_geojson, to_kml, to_gpx}) {
    const std::string text = write(findings_of(run));
    for (const char* part : {"1.5", "2.5", "mark 1, from the aircraft", "where the aircraft was"})
      EXPECT_NE(text.find(part), std::string::npos) << part << text;
    EXPECT_EQ(text.find("4.5"), std::string::npos) << text;
  }
}

TEST(MapFiles, NoLabelTurnsTheTextAfterItAround) {
  RunRecord run;
  const std::string turning = {'a', '\xe2', '\x80', '\xae', '\xe2', '\x80', '\x8f'};
  run.sightings[12] = {.id = 12, .label = turning, .score = 1, .place = Place{1, 2}};
  run.sightings[13] = {.id = 13, .label = "\u05D0\u05D3\u05DD", .score = 1};
  for (const std::string& text : {to_report(findings_of(run)), to_kml(findings_of(run))}) {
    EXPECT_EQ(text.find("\xe2\x80"), std::string::npos);
  }
  EXPECT_NE(to_report(findings_of(run)).find("<bdi>\u05D0\u05D3\u05DD</bdi> 13"),
            std::string::npos);
}

}  // namespace
}  // namespace tpu::feed
