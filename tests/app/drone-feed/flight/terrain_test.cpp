#include <gtest/gtest.h>

#include <fstream>
#include <iomanip>
#include <sstream>

#include "app/drone-feed/flight/mavlink/log_file.h"
#include "app/drone-feed/flight/telemetry/camera_notes.h"
#include "plugins/vision/ground/lookout.h"
#include "plugins/vision/ground/tiles.h"
#include "tests/support/corpus.h"
#include "tests/support/scratch_folder.h"
#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;
using vision::Place;
using vision::Step;
using vision::Terrain;
using vision::TileFolder;

class Tiles : public ::testing::Test {
 protected:
  /// Its heights are those of a pattern that runs on from tile to tile.
  void write_tile(const std::string& name, int north, int west, int rows, int columns) const {
    std::string bytes;
    for (int row = 0; row <= rows; ++row) {
      for (int column = 0; column <= columns; ++column) {
        const int y = (90 - north) * 3600 + row * (3600 / rows);
        const int x = (west + 180) * 3600 + column * (3600 / columns);
        const int height = 7 * (y % 100) + 3 * (x % 60) - 50;
        bytes += static_cast<char>(height >> 8);
        bytes += static_cast<char>(height);
      }
    }
    std::ofstream(folder_ / name, std::ios::binary) << bytes;
  }

  /// On a grid of 50 by 50 places that fall between the samples, from that south-west corner.
  void expect_gdals_heights(const Terrain& terrain, const fs::path& tile, Place corner) const {
    constexpr double kSide = 0.007;
    const fs::path warped = folder_ / "warped.vrt", list = folder_ / "heights.xyz";
    const std::string command =
        concat(std::setprecision(12),
               "gdalwarp -q -overwrite -r bilinear -ot Float64 -ts 50 50 -te ", corner.longitude,
               ' ', corner.latitude, ' ', corner.longitude + kSide, ' ', corner.latitude + kSide,
               ' ', tile, ' ', warped, " && gdal_translate -q ", warped, ' ', list);
    // NOLINTNEXTLINE(bugprone-command-processor)
    ASSERT_EQ(std::system(command.c_str()), 0) << "it needs gdal-bin";
    std::ifstream heights(list);
    int count = 0;
    for (double longitude, latitude, height; heights >> longitude >> latitude >> height; ++count) {
      ASSERT_NEAR(terrain.at({latitude, longitude}).value().height, height, 0.01) << tile;
    }
    EXPECT_EQ(count, 50 * 50);
  }

  static TileFolder::Excerpt near(const fs::path& folder, Place place) {
    TileFolder::Excerpt excerpt;
    TileFolder(folder).read_near(place, 2500, excerpt);
    return excerpt;
  }

  const test::ScratchFolder folder_;
};

TEST_F(Tiles, ARealOnesHeightsEqualGdals) {
  REQUIRE_CORPUS();
  const fs::path tile = test::corpus_path("telemetry/N44W072.hgt");
  for (const Place corner : {Place{44.265, -71.303}, {44, -72}, {44.993, -71.007}}) {
    expect_gdals_heights(Terrain(near(tile.parent_path(), corner).patches), tile, corner);
  }
}

TEST_F(Tiles, EverySizeAndHemisphereEqualsGdalsAcrossBorders) {
  write_tile("S01E179.hgt", 0, 179, 3600, 3600);
  write_tile("n00e179.HGT", 1, 179, 1200, 1200);
  write_tile("S01W180.SRTMGL1.hgt", 0, -180, 3600, 1800);
  const TileFolder::Excerpt excerpt = near(folder_.path(), {-0.001, 179.999});
  ASSERT_EQ(excerpt.lacks.size(), 1U);
  EXPECT_TRUE(excerpt.lacks.at("N00W180").ends_with("has no N00W180.hgt. Add that tile"));
  const std::vector<uint8_t> bytes = Terrain(excerpt.patches).bytes();
  EXPECT_LT(bytes.size(), 60'000U) << "of 42 MB";
  const Terrain terrain = Terrain::parse(bytes).value();
  expect_gdals_heights(terrain, folder_ / "S01E179.hgt", {-0.007, 179.993});
  expect_gdals_heights(terrain, folder_ / "n00e179.HGT", {0, 179.993});
  expect_gdals_heights(terrain, folder_ / "S01W180.SRTMGL1.hgt", {-0.007, -180});
  EXPECT_FALSE(terrain.at({0.001, -179.999}));
  EXPECT_FALSE(Terrain::parse(std::span(bytes).first(bytes.size() - 1)));
}

TEST_F(Tiles, WhatCannotBeReadIsNamedWithItsRemedy) {
  const auto lack = [&] { return near(folder_.path(), {10.5, 20.5}).lacks["N10E020"]; };
  const auto says = [](const std::string& text, const char* words) {
    EXPECT_NE(text.find(words), text.npos) << text;
  };
  EXPECT_THROW(TileFolder(folder_ / "nowhere"), Error);
  says(TileFolder(folder_.path()).flaws().at(0), "has no terrain tiles");
  std::ofstream(folder_ / "N10E020.SRTMGL1.hgt.zip") << "PK";
  says(lack(), ".zip is compressed. Unpack it");
  fs::create_directory(folder_ / "unpacked");
  write_tile("unpacked/N10E020.hgt", 11, 20, 1200, 1200);
  EXPECT_EQ(lack(), "");
  fs::resize_file(folder_ / "unpacked/N10E020.hgt", 2'000'000);
  says(lack(), "is cut short");
  says(TileFolder(folder_.path()).flaws().at(0), "it has 2000000 bytes");
}

/// Land that varies only from south to north, in rows that are 30.72 m apart from the take-off
/// point's on. The camera looks north.
class Hillside : public ::testing::Test {
 protected:
  static constexpr Place kTakeOff{0.5, 10.001};
  static constexpr double kRow = 30.715;

  void lay(const std::vector<int16_t>& rows) {
    const auto count = static_cast<int>(rows.size());
    vision::Patch patch{{1, 10, 3600, 3600, 1801 - count, 0, count, 8}};
    for (int row = count - 1; row >= 0; --row)
      patch.heights.insert(patch.heights.end(), 8, rows[row]);
    telemetry_.set_tiles({}, std::make_shared<Terrain>(std::vector{patch}));
  }

  void take_off() {
    telemetry_.add(now_, reading::Landed{true});
    telemetry_.add(now_, reading::Position{.place = kTakeOff});
    telemetry_.add(now_ += 1s, reading::Landed{false});
  }

  vision::GroundView view(double north, double height, double dip, double altitude = 500) {
    now_ += 60s;
    telemetry_.add(now_, reading::Position{moved(kTakeOff, {north, 0}), height, altitude + height});
    telemetry_.add(now_, reading::Attitude{});
    return Locator({.hfov_degrees = 60, .pitch_degrees = -dip})
        .at(telemetry_, now_, {640, 480})
        .view.value();
  }

  vision::Location centre(double north, double height, double dip, double altitude = 500) {
    return view(north, height, dip, altitude).locate({0.5, 0.5}).value();
  }
  static double north_of(const vision::Location& found) {
    return step_between(kTakeOff, found.place).north;
  }

  Telemetry telemetry_;
  Telemetry::Time now_ = 1s;
};

TEST_F(Hillside, ARidgeHidesTheGroundBehindItAndWidensTheRadiusNearItsCrest) {
  lay({500, 500, 500, 530, 470, 440, 440, 440, 440, 440, 440, 440, 440, 440});
  take_off();
  const auto dip_to = [](double north, double drop) {
    return std::atan2(drop, north) / vision::kDegree;
  };
  const vision::Location face = centre(0, 60, dip_to(2.4 * kRow, 48));
  EXPECT_NEAR(north_of(face), 2.4 * kRow, 0.1);
  EXPECT_LT(face.radius, 20);
  const vision::Location crest = centre(0, 60, dip_to(3 * kRow, 30) + 0.3);
  const vision::Location beyond = centre(0, 60, dip_to(3 * kRow, 30) - 0.3);
  EXPECT_NEAR(north_of(crest), 3 * kRow, 1);
  EXPECT_GT(north_of(beyond), 12 * kRow);
  EXPECT_GT(std::min(crest.radius, beyond.radius), north_of(beyond) - north_of(crest));
}

TEST_F(Hillside, TheTakeOffPointCountsAndNotTheGpssAltitude) {
  lay({500, 470, 440, 400, 400, 400, 400, 400, 400});
  const vision::Location unanchored = centre(4 * kRow, -60, 45, 520);
  EXPECT_NEAR(north_of(unanchored), 4 * kRow + 60, 0.1) << "before it is known";
  take_off();
  const vision::Location agreed = centre(4 * kRow, -60, 45);
  const vision::Location disputed = centre(4 * kRow, -60, 45, 540);
  EXPECT_NEAR(north_of(agreed), 4 * kRow + 40, 0.1);
  EXPECT_NEAR(north_of(disputed), 4 * kRow + 40, 0.1);
  EXPECT_GT(std::min(unanchored.radius, disputed.radius), agreed.radius + 3);
  telemetry_.add(now_, reading::Home{moved(kTakeOff, {3 * kRow, 0})});
  EXPECT_NEAR(north_of(centre(4 * kRow, -60, 45)), 4 * kRow + 40, 0.1) << "home was moved";
}

TEST_F(Hillside, AVoidOrTheEdgeOfTheTilesWidensTheRadius) {
  constexpr int16_t kVoid = INT16_MIN;
  take_off();
  lay({500, 500, 500, 500, 500, 500, 500, 500, 500});
  const vision::Location known = centre(kRow, 3 * kRow, 45);
  lay({500, 500, kVoid, kVoid, kVoid, kVoid, kVoid, 500, 500});
  const vision::Location filled = centre(kRow, 3 * kRow, 45);
  lay({500, 500});
  const vision::Location outside = centre(kRow - 1, 3 * kRow, 45);
  lay({500, 500});
  const vision::Location missing = centre(2 * kRow, 3 * kRow, 45);
  EXPECT_NEAR(north_of(filled), north_of(known), 0.1);
  EXPECT_NEAR(north_of(outside), north_of(known) - 1, 0.1);
  EXPECT_GT(std::min({filled.radius, outside.radius, missing.radius}), 2 * known.radius);
}

TEST_F(Hillside, WithNoMapTheRadiusGrowsFromTheTakeOffPointOrTheAutopilotsReport) {
  take_off();
  const vision::Location near = centre(0, 40, 45), far = centre(600, 40, 45);
  EXPECT_LT(near.radius, 20);
  EXPECT_GT(far.radius, 100);
  EXPECT_DOUBLE_EQ(far.spread, near.spread) << "or neighbours would be taken for one";
  EXPECT_LT(centre(600, 40, 90).radius, 17);

  telemetry_.add(now_ + 60s, reading::Terrain{moved(kTakeOff, {600, 0}), 470, 70, 100});
  const vision::Location reported = centre(600, 40, 45);
  EXPECT_NEAR(north_of(reported), 670, 0.1);
  EXPECT_LT(reported.radius, 25);
  telemetry_.add(now_ + 60s, reading::Terrain{kTakeOff, 470, 70, 100});
  EXPECT_NEAR(north_of(centre(600, 40, 45)), 640, 0.1) << "a report on another place";
}

TEST_F(Hillside, ASlopeAboveTheHorizonIsSearchedAndPlaced) {
  take_off();
  const vision::Box upper_half{0, 0.2F, 1, 0.4F};
  const auto skips = [&] {
    return vision::Lookout()
        .prospect(view(0, 20, 0), 1000, vision::kCarMetres)
        .skipped.cover(upper_half);
  };
  lay({500, 500, 500, 500, 500, 500, 500, 500, 500});
  EXPECT_TRUE(skips());
  lay({500, 500, 520, 540, 560, 580, 600, 620, 640});
  EXPECT_FALSE(skips());
  EXPECT_NEAR(north_of(centre(0, 20, 0)), 2 * kRow, 0.1);
}

TEST(OwnLog, KeepsWhatMavlinkHasNoFieldFor) {
  vision::Calibration lens{
      {vision::Lens::Model::kFisheye, 612, 611, 0, 641, 358, {0.25, -0.125}}, 1280, 720};
  const Locator camera(
      {.calibration = "lens.yaml", .gimbal = true, .gimbal_frame = "body", .latency_ms = 80}, lens);
  mavlink::OwnLogWriter writer(7s, UtcTime(1'750'000'000s), notes_on(camera));
  writer.add(7s, reading::Home{.place = {10, 20}, .is_guess = true});
  writer.add(7s, reading::Position{.place = {10, 20}, .height = 30, .height_doubt = 4, .drift = 9});
  writer.add(7s, reading::Attitude{.may_be_turned = true});
  writer.add(7s, reading::Gimbal{.frame = reading::Gimbal::Frame::kEither});
  writer.add(7s, reading::Gps{.has_fix = true, .lag = 0.25});
  writer.add(47s, reading::Landed{true});
  writer.add(47s, reading::Crowd{true});

  std::istringstream file(writer.take());
  mavlink::LogReader entries(file);
  auto reader = mavlink::OwnLogReader::open(entries.next().value().packet).value();
  History history;
  while (const auto entry = entries.next()) {
    reader.handle(entry->packet, entry->time, std::bind_front(&History::add, &history));
  }
  const Aircraft aircraft = history.at(0s);
  EXPECT_EQ(reader.start(), 7s);
  EXPECT_EQ(aircraft.drift, 9);
  EXPECT_EQ(aircraft.position.value().height_doubt, 4);
  EXPECT_TRUE(aircraft.position->has_height && aircraft.home.value().is_guess &&
              aircraft.attitude.value().may_be_turned && aircraft.is_crowded);
  EXPECT_EQ(aircraft.gimbal.value().frame, reading::Gimbal::Frame::kEither);
  EXPECT_EQ(aircraft.gps.value().lag, 0.25);
  EXPECT_FALSE(history.at(38s).is_landed);
  EXPECT_TRUE(history.at(40s).is_landed);

  const Locator recalled = noted_camera(reader.notes(), {});
  EXPECT_EQ(recalled.calibration().value().in_pixels, lens.in_pixels);
  EXPECT_EQ(notes_on(recalled), notes_on(camera));
  const Locator other = noted_camera(reader.notes(), {{{"view.hfov_degrees", "70"}}});
  EXPECT_FALSE(other.calibration());
  EXPECT_EQ(other.settings().latency_ms, 80);
}

}  // namespace
}  // namespace tpu::feed
