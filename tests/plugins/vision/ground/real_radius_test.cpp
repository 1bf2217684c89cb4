// The radius against the sightings and surveyed points that OpenAthena's authors published. They do
// not say which point a sighting is of, so it is taken to be the nearest.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <sstream>

#include "plugins/vision/ground/ground_view.h"
#include "tests/support/corpus.h"

namespace tpu::vision {
namespace {

using Row = std::map<std::string, std::string>;

std::vector<Row> rows_of(const std::string& name) {
  std::ifstream file(test::corpus_path("telemetry/" + name));
  std::vector<Row> rows;
  std::string header;
  std::getline(file, header);
  std::erase(header, '\r');
  for (std::string line; std::getline(file, line);) {
    std::istringstream keys(header), values(line);
    Row& row = rows.emplace_back();
    for (std::string key; std::getline(keys, key, ',');) std::getline(values, row[key], ',');
  }
  return rows;
}

Place place_in(const Row& row, const std::string& latitude, const std::string& longitude) {
  return {std::stod(row.at(latitude)), std::stod(row.at(longitude))};
}

/// For a hovering aircraft that sees something at that sighting's range and angle.
double radius_for(const Row& sighting) {
  const double dip = std::stod(sighting.at("raySlantAngleDeg"));
  const GroundView view{
      .viewpoint = {.height = std::stod(sighting.at("slantRange")) * std::sin(dip * kDegree),
                    .rotation = Rotation::of({.pitch = -dip})}};
  return view.locate({0.5, 0.5}).value().radius;
}

TEST(RealSightings, NineInTenLieWithinARadiusThatIsNoWiderThanItMustBe) {
  REQUIRE_CORPUS();
  std::vector<Place> surveyed;
  for (const Row& row : rows_of("openathena_gcps.csv")) {
    surveyed.push_back(place_in(row, "Latitude", "Longitude"));
  }
  const std::vector<Row> sightings = rows_of("openathena_sightings.csv");
  ASSERT_EQ(sightings.size(), 441U);
  double within = 0, well_within = 0;
  for (const Row& sighting : sightings) {
    const Place located = place_in(sighting, "lat", "lon");
    double miss = HUGE_VAL;
    for (const Place point : surveyed) miss = std::min(miss, step_between(point, located).length());
    const double radius = radius_for(sighting);
    within += miss <= radius;
    well_within += miss <= 0.8 * radius;
  }
  RecordProperty("within", std::to_string(within / 441));
  EXPECT_GE(within / 441, 0.9);
  EXPECT_LT(well_within / 441, 0.9);
}

}  // namespace
}  // namespace tpu::vision
