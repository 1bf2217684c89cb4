// Grids, merging, the schedule, and tracking from some tiles only. The detector here is made up.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "plugins/vision/regions/grid.h"
#include "plugins/vision/regions/merge.h"
#include "plugins/vision/regions/schedule.h"
#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

constexpr FrameFormat kVga{PixelFormat::kNv12, 640, 480}, kHd{PixelFormat::kI420, 1280, 720};

std::vector<Region> tiles_of(const FrameFormat& format, const char* tiles = "auto",
                             double overlap = 0.2) {
  return lay_tiles(format, Tiling::parse(tiles), overlap, 300, 300);
}

Object thing(const Region& pixels, float score = 0.9F, int class_id = 0) {
  return {.class_id = class_id, .score = score, .box = area_of(pixels, kHd)};
}

/// What a faultless detector finds in a region: whatever part of each object lies there.
Look look_at(const Region& region, const std::vector<Object>& scene) {
  Look look{area_of(region, kHd)};
  const Box& area = look.area;
  for (Object object : scene) {
    if (!overlap(object.box, area)) continue;
    const Box part = intersection(object.box, area);
    object.box = {(part.left - area.left) / area.width(), (part.top - area.top) / area.height(),
                  (part.right - area.left) / area.width(),
                  (part.bottom - area.top) / area.height()};
    look.found.objects.push_back(object);
  }
  return look;
}

Result merged(const std::vector<Object>& in_tiles, const std::vector<Object>& in_whole,
              const DecodeSettings& settings = {}, double overlap = 0.2) {
  std::vector<Look> looks{look_at({0, 0, kHd.width, kHd.height}, in_whole)};
  for (const Region& tile : tiles_of(kHd, "auto", overlap))
    looks.push_back(look_at(tile, in_tiles));
  return merge_looks(looks, settings);
}

TEST(Grid, CoversFramesOfAnySizeWithTilesOfOneSize) {
  for (const auto& [width, height] : {std::pair{640, 480}, {641, 363}, {301, 99}, {3840, 2160}}) {
    for (const PixelFormat pixels : {PixelFormat::kRgb, PixelFormat::kI420}) {
      for (const char* setting : {"auto", "3x2", "7x1"}) {
        for (const double overlap : {0.0, 0.2, 0.5}) {
          SCOPED_TRACE(concat(width, "x", height, " ", setting, " ", overlap));
          const std::vector<Region> tiles = tiles_of({pixels, width, height}, setting, overlap);
          if (tiles.empty()) continue;  // one tile would do
          std::vector<bool> columns(width), rows(height);
          for (const Region& tile : tiles) {
            ASSERT_LE(tile.x + tile.width, width);
            ASSERT_LE(tile.y + tile.height, height);
            EXPECT_EQ(std::pair(tile.width, tile.height),
                      std::pair(tiles[0].width, tiles[0].height));
            std::fill_n(columns.begin() + tile.x, tile.width, true);
            std::fill_n(rows.begin() + tile.y, tile.height, true);
          }
          // The last pixel of an odd side may share its chroma sample with none.
          const int spare = pixels == PixelFormat::kRgb ? 0 : 1;
          EXPECT_GE(std::ranges::find(columns, false) - columns.begin(), width - spare);
          EXPECT_GE(std::ranges::find(rows, false) - rows.begin(), height - spare);
        }
      }
    }
  }
}

TEST(Grid, HasAsFewTilesAsTheOverlapAllows) {
  EXPECT_EQ(tiles_of(kVga).size(), 6U);
  EXPECT_EQ(tiles_of(kVga).front().width, 300);
  EXPECT_EQ(tiles_of({PixelFormat::kRgb, 540, 300}).size(), 2U);
  EXPECT_EQ(tiles_of({PixelFormat::kRgb, 541, 300}).size(), 3U);
  EXPECT_EQ(tiles_of({PixelFormat::kI420, 3840, 2160}).size(), 16U * 9);
  EXPECT_EQ(tiles_of(kVga, "4x3").size(), 12U);
  EXPECT_TRUE(tiles_of({PixelFormat::kRgb, 300, 200}).empty());
  EXPECT_TRUE(tiles_of(kVga, "1x1").empty());
  EXPECT_TRUE(tiles_of(kVga, "off").empty());
}

TEST(Grid, StartsTilesOnAWordIfThatLosesNoColumn) {
  for (const Region& tile : tiles_of({PixelFormat::kRgb, 1640, 1232})) EXPECT_EQ(tile.x % 4, 0);
  EXPECT_EQ(std::ranges::max(tiles_of({PixelFormat::kRgb, 1642, 1232}), {}, &Region::x).x, 1342);
}

TEST(Grid, RefusesWhatIsNoGridOrPastTheLimit) {
  for (const char* text : {"", "on", "3", "3x", "x2", "0x2", "-1x-1", "2x2x2", "2.5x2", "33x32",
                           "65536x65536", "99999999999x1"})
    EXPECT_THROW(Tiling::parse(text), Error) << text;
  EXPECT_EQ(tiles_of(kHd, "32x32").size(), 1024U);
  EXPECT_THROW(tiles_of({PixelFormat::kRgb, 3840, 2160}, "auto", 0.9), Error);
}

TEST(Merge, ListsAnObjectOnceWhereverItLies) {
  std::mt19937 random(3);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  for (int round = 0; round < 600; ++round) {
    const int width = 16 + below(230), height = 16 + below(230);
    const Object object = thing({below(1280 - width), below(720 - height), width, height});
    const std::vector<Object> in_whole(round % 2, object);
    const Result result = merged({object}, in_whole, {}, round % 3 == 0 ? 0 : 0.2);
    ASSERT_EQ(result.objects.size(), 1U) << round;
    EXPECT_GT(intersection_over_union(result.objects[0].box, object.box), 0.7F) << round;
    EXPECT_EQ(result.objects[0].score, object.score) << round;
  }
}

TEST(Merge, LeavesALargeObjectWholeAndTheSmallOnesOnIt) {
  const Object large = thing({200, 60, 800, 600}, 0.7F), small = thing({500, 300, 20, 40}, 0.6F);
  const Object head = thing({420, 240, 160, 160});
  const Result result = merged({large, small, head}, {large});
  ASSERT_EQ(result.objects.size(), 2U);
  EXPECT_GT(intersection_over_union(result.objects[0].box, large.box), 0.99F);
  EXPECT_GT(intersection_over_union(result.objects[1].box, small.box), 0.99F);
}

TEST(Merge, ListsALargeObjectOnceAcrossAnySeams) {
  std::mt19937 random(4);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  for (int round = 0; round < 300; ++round) {
    const int width = 100 + below(700), height = 100 + below(500);
    const Object object = thing({below(1280 - width), below(720 - height), width, height});
    const Result result = merged({object}, {object});
    ASSERT_EQ(result.objects.size(), 1U) << round;
    EXPECT_GT(intersection_over_union(result.objects[0].box, object.box), 0.9F) << round;
  }
}

constexpr Region kLeftTile{0, 0, 300, 300}, kRightTile{240, 0, 300, 300};

/// What two tiles make of one box each.
Result merged_pair(const Object& left, const Object& right, const Region& second = kRightTile) {
  std::vector<Look> looks{look_at(kLeftTile, {left}), look_at(second, {right})};
  return merge_looks(looks, {});
}

TEST(Merge, JoinsThePiecesOfTilesThatOnlyTouch) {
  const Object car = thing({260, 100, 90, 40});
  const Result result = merged_pair(car, car, {300, 0, 300, 300});
  ASSERT_EQ(result.objects.size(), 1U);
  EXPECT_GT(intersection_over_union(result.objects[0].box, car.box), 0.99F);
}

TEST(Merge, AveragesWholeBoxesByTheirScores) {
  const Result result =
      merged_pair(thing({250, 100, 30, 60}, 0.9F), thing({250, 110, 30, 60}, 0.6F));
  ASSERT_EQ(result.objects.size(), 1U);
  EXPECT_NEAR(result.objects[0].box.top * kHd.height, 104, 0.01);
  EXPECT_EQ(result.objects[0].score, 0.9F);
}

TEST(Merge, MarksDownACutBoxLessIfAnotherTileSawAllOfIt) {
  const Region car{260, 100, 90, 40};
  const Result known = merged_pair(thing(car, 0.9F), thing(car, 0.3F));
  EXPECT_FLOAT_EQ(known.objects.at(0).score, 0.72F);
  EXPECT_GT(intersection_over_union(known.objects[0].box, thing(car).box), 0.99F);
  const Result lone = merged_pair(thing(car, 0.9F), thing({900, 100, 9, 9}));
  EXPECT_TRUE(lone.objects.empty());
  EXPECT_FLOAT_EQ(lone.candidates.at(0).score, 0.45F);
}

TEST(Merge, DropsABoxThatFillsItsTile) {
  EXPECT_TRUE(merged_pair(thing({10, 10, 270, 270}), thing({900, 100, 9, 9})).objects.empty());
}

TEST(Merge, KeepsNeighboursApartAndTheLimitsOnWhatIsJoined) {
  std::vector<Object> row;
  for (int x = 0; x < 1260; x += 22) row.push_back(thing({x, 250, 20, 40}));
  EXPECT_EQ(merged(row, {}).objects.size(), row.size());
  EXPECT_EQ(merged(row, {}, {.max_detections = 9}).objects.size(), 9U);

  const Object bus = thing({100, 50, 640, 100});
  EXPECT_EQ(merged({bus}, {}, {.max_size = 0.51F}).objects.size(), 1U);
  EXPECT_EQ(merged({bus}, {}, {.max_size = 0.49F}).objects.size(), 0U);
}

TEST(Merge, HoldsBackWhatALoneTileCuts) {
  Look look = look_at({300, 200, 300, 300}, {thing({580, 300, 40, 40}), thing({400, 300, 9, 9})});
  look.scheduled = true;
  const Result result = merge_looks({&look, 1}, {});
  EXPECT_TRUE(result.partial);
  EXPECT_EQ(result.regions, std::vector{look.area});
  EXPECT_EQ(result.objects.size(), 1U);
  EXPECT_EQ(result.glimpses.size(), 1U);
}

/// The regions of some frames that have one each.
std::vector<Region> turns(Schedule& schedule, int frames, const std::vector<Target>& targets = {},
                          const Similarity& scene = {}) {
  std::vector<Region> regions;
  while (frames-- > 0) {
    schedule.begin_frame(scene, targets);
    regions.push_back(schedule.next().value());
  }
  return regions;
}

int longest_wait(const std::vector<Region>& regions, const Region& wanted) {
  int longest = 0, wait = 0;
  for (const Region& region : regions) {
    longest = std::max(longest, ++wait);
    if (region == wanted) wait = 0;
  }
  return longest;
}

TEST(Schedule, StarvesNothingHoweverManyObjectsThereAre) {
  std::vector<Target> crowd;
  crowd.reserve(300);
  for (int i = 0; i < 300; ++i)
    crowd.push_back({area_of({i % 20 * 8, i / 20 * 30, 6, 12}, kVga), i % 2 == 0, {true, false}});
  Schedule schedule(kVga, tiles_of(kVga));
  const std::vector<Region> regions = turns(schedule, 100, crowd, {.shift = {0.05F, 0}});
  for (const Region& tile : tiles_of(kVga)) EXPECT_LE(longest_wait(regions, tile), 14);
  EXPECT_LE(longest_wait(regions, {0, 0, 640, 480}), 6);
}

TEST(Schedule, GetsRoundAWholeSensorIn80Turns) {
  constexpr FrameFormat kSensor{PixelFormat::kRgb, 1640, 1232};
  Schedule schedule(kSensor, tiles_of(kSensor));
  const Target small{area_of({800, 600, 10, 20}, kSensor), false, {true, false}};
  const std::vector<Region> regions = turns(schedule, 400, {small}, {.shift = {0, 0.02F}});
  for (const Region& tile : tiles_of(kSensor)) EXPECT_LE(longest_wait(regions, tile), 80);
}

TEST(Schedule, SpendsOnSkyOnlyAWholeFrameNowAndThen) {
  Cells sky;
  sky.rows.fill(0xFFFF);
  Schedule schedule(kHd, tiles_of(kHd));
  schedule.take_hints({.candidates = {thing({391, 301, 20, 40}, 0.3F)}});
  std::vector<Region> regions;
  for (int frame = 0; frame < 60; ++frame) {
    schedule.begin_frame({.shift = {0.001F, 0}}, {}, sky);
    while (const std::optional<Region> region = schedule.next()) regions.push_back(*region);
  }
  EXPECT_EQ(regions, std::vector(10, Region{0, 0, 1280, 720}));
  const std::vector<Region> later = turns(schedule, 40);
  for (const Region& tile : tiles_of(kHd)) EXPECT_GT(std::ranges::count(later, tile), 0);
}

TEST(Schedule, CentresTilesOnSmallObjectsInTurn) {
  Schedule schedule(kHd, tiles_of(kHd));
  const std::vector<Region> regions =
      turns(schedule, 60,
            {{area_of({391, 301, 20, 40}, kHd), true, {true, false}},
             {area_of({1260, 700, 9, 9}, kHd), true, {true, false}}});
  EXPECT_GE(std::ranges::count(regions, Region{248, 170, 300, 300}), 7);
  EXPECT_GE(std::ranges::count(regions, Region{980, 420, 300, 300}), 7);
}

TEST(Schedule, GivesLargeObjectsTheWholeFrameAndNewGroundItsTiles) {
  const auto count = [](const std::vector<Target>& targets, const Similarity& scene, auto which) {
    Schedule schedule(kHd, tiles_of(kHd));
    return std::ranges::count_if(turns(schedule, 60, targets, scene), which);
  };
  const auto whole = [](const Region& region) { return region.width == kHd.width; };
  EXPECT_EQ(count({}, {}, whole), 10);
  EXPECT_EQ(count({{{0.2F, 0.2F, 0.8F, 0.8F}, true}}, {}, whole), 30);
  const auto at_right = [](const Region& region) { return region.x == 980; };
  EXPECT_GT(count({}, {.shift = {-0.02F, 0}}, at_right), 2 * count({}, {}, at_right));
}

TEST(Schedule, LooksCloserAtAWeakBoxAndAtNothingTwiceInAFrame) {
  Schedule schedule(kHd, tiles_of(kHd));
  schedule.take_hints({.candidates = {thing({391, 301, 20, 40}, 0.3F)}});
  schedule.begin_frame({}, {});
  schedule.whole_frame();
  EXPECT_EQ(schedule.next(), (Region{248, 170, 300, 300}));
  size_t more = 0;
  while (schedule.next() && more < 99) ++more;
  EXPECT_EQ(more, tiles_of(kHd).size());
}

class PartialResults : public ::testing::Test {
 protected:
  /// Looks at one region of each of some frames, at 10 fps. Returns the boxes on the last.
  std::vector<Object> watch(int frames, const Region& region, const std::vector<Object>& scene) {
    for (; frames > 0; --frames) {
      Look look = look_at(region, scene);
      look.scheduled = true;
      tracker_.advance({kHd}, pts_ns_ += 100'000'000);
      tracker_.take(merge_looks({&look, 1}, {}));
    }
    return tracker_.project().objects;
  }

  static constexpr Region kHere{0, 0, 300, 300}, kElsewhere{900, 0, 300, 300},
      kWhole{0, 0, 1280, 720};
  const Object walker_ = thing({100, 100, 20, 40});
  Tracker tracker_{{.camera_motion = false}};
  int64_t pts_ns_ = 0;
};

TEST_F(PartialResults, AnObjectIsMissedOnlyWhereATileLooked) {
  const std::optional<int> identity = watch(3, kHere, {walker_}).at(0).track;
  EXPECT_EQ(watch(15, kElsewhere, {}).size(), 1U);
  EXPECT_EQ(watch(10, kWhole, {}).size(), 1U);
  EXPECT_EQ(watch(1, kHere, {walker_}).at(0).track, identity);
  EXPECT_EQ(watch(1, kHere, {}).size(), 1U);
  EXPECT_EQ(watch(5, kElsewhere, {}).size(), 0U);
}

TEST_F(PartialResults, WhatOnlyTheWholeFrameFindsIsMissedOnlyThere) {
  watch(3, kWhole, {walker_});
  EXPECT_EQ(watch(10, kHere, {}).size(), 1U);
  EXPECT_EQ(watch(6, kWhole, {}).size(), 0U);
}

TEST_F(PartialResults, AnObjectIsNotTrustedForEver) {
  watch(3, kHere, {walker_});
  EXPECT_EQ(watch(36, kElsewhere, {}).size(), 0U);
}

}  // namespace
}  // namespace tpu::vision
