// Scores the tracker: see docs/tracking.md.

#include <cstdio>
#include <string>

#include "tests/plugins/vision/track/flight_score.h"
#include "tests/plugins/vision/track/mot_metrics.h"

namespace tpu::test {
namespace {

constexpr char kUsage[] =
    "usage: evaluate_tracking mot TRUTH_FILE TRACKS_FILE\n"
    "       evaluate_tracking camera PICTURE_FOLDER [SEEDS]\n";

void report_mot(const std::string& truth, const std::string& tracks) {
  const MotScore score = score_tracks(vision::read_mot(truth), vision::read_mot(tracks));
  std::printf("MOTA %.1f  IDF1 %.1f  switches %d  false positives %d  misses %d  of %d\n",
              score.mota, score.idf1, score.switches, score.false_positives, score.misses,
              score.truths);
}

void report_flight(const World& world, const char* name, Flight flight, int seeds) {
  cv::Vec<double, 7> mean;
  for (flight.seed = 1; flight.seed <= seeds; ++flight.seed) {
    const auto [raw, blind, tracked] = fly(world, {flight});
    mean += decltype(mean)(raw.iou, blind.iou, tracked.iou, 100 * tracked.covered, tracked.switches,
                           raw.jitter * flight.size.width, tracked.jitter * flight.size.width) /
            seeds;
  }
  std::printf("%-28s %7.2f %7.2f %7.2f %7.0f%% %8.1f %7.2f %7.2f\n", name, mean[0], mean[1],
              mean[2], mean[3], mean[4], mean[5], mean[6]);
}

void report_flights(const std::string& folder, int seeds) {
  const World world = photographed_world(folder);
  std::printf("%28s %23s %17s %15s\n", "", "mean IoU", "", "jitter, pixels");
  std::printf("%-28s %7s %7s %7s %8s %8s %7s %7s\n", "", "raw", "blind", "tracked", "covered",
              "switches", "raw", "tracked");
  report_flight(world, "still", {}, seeds);
  report_flight(world, "still, moving objects", {.movers = 4}, seeds);
  report_flight(world, "pan to and fro, 0.5 width/s", {.pan = 0.5}, seeds);
  report_flight(world, "pan to and fro, 1 width/s", {.pan = 1}, seeds);
  report_flight(world, "steady pan, 1 width/s", {.pan = 1, .steady = true}, seeds);
  report_flight(world, "roll, zoom and shake", {.roll = 15, .zoom = 0.2, .shake = 0.01}, seeds);
  report_flight(world, "all at once",
                {.pan = 1, .roll = 15, .zoom = 0.2, .shake = 0.01, .movers = 4}, seeds);
}

}  // namespace
}  // namespace tpu::test

int main(int count, char** arguments) try {
  const std::vector<std::string> words(arguments + 1, arguments + count);
  const long seeds = words.size() == 3 ? std::strtol(words[2].c_str(), nullptr, 10) : 5;
  if (words.size() == 3 && words[0] == "mot") {
    tpu::test::report_mot(words[1], words[2]);
  } else if ((count == 3 || count == 4) && words[0] == "camera" && seeds > 0 && seeds <= 1000) {
    tpu::test::report_flights(words[1], static_cast<int>(seeds));
  } else {
    std::fputs(tpu::test::kUsage, stderr);
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "evaluate_tracking: %s\n", error.what());
  return 1;
}
