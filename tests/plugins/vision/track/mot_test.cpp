#include "plugins/vision/track/mot.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "plugins/vision/track/assignment.h"
#include "tests/plugins/vision/track/mot_metrics.h"
#include "tests/support/corpus.h"
#include "tests/support/errors.h"

namespace tpu::vision {
namespace {

TEST(Assignment, EqualsTheBestOfAllPermutations) {
  constexpr int kSide = 6;
  std::mt19937 random(1);
  Assignment assignment;
  for (int round = 0; round < 400; ++round) {
    int gains[kSide][kSide] = {};
    const int rows = 1 + round % kSide, columns = 1 + round / kSide % kSide;
    assignment.start(rows, columns);
    for (int r = 0; r < rows; ++r) {
      for (int c = 0; c < columns; ++c) {
        gains[r][c] = random() % 3 ? static_cast<int>(random() % (round % 2 ? 4 : 100)) : 0;
        if (gains[r][c]) assignment.offer(r, c, static_cast<float>(gains[r][c]));
      }
    }
    int order[kSide], best = 0, total = 0, used = 0;
    std::iota(order, order + kSide, 0);
    do {
      int sum = 0;
      for (int r = 0; r < kSide; ++r) sum += gains[r][order[r]];
      best = std::max(best, sum);
    } while (std::next_permutation(order, order + kSide));
    const std::span<const int> column_of = assignment.solve();
    for (int r = 0; r < rows; ++r) {
      if (column_of[r] == Assignment::kNone) continue;
      ASSERT_FALSE(used >> column_of[r] & 1);
      used |= 1 << column_of[r];
      total += gains[r][column_of[r]];
    }
    ASSERT_EQ(total, best) << "round " << round;
  }
}

std::vector<MotRow> parsed(std::string_view text) {
  return parse_mot(Bytes(text.begin(), text.end()), "det.txt");
}

std::string written(const std::vector<MotRow>& rows) {
  std::string text;
  for (const MotRow& row : rows) text += to_string(row) + "\n";
  return text;
}

TEST(MotFile, ReadsFilesAsPeopleSaveThem) {
  const std::string clean =
      "1,-1,-3.50,20.00,30.00,40.00,0.90,-1,-1,-1\n2,7,1.00,2.00,3.00,4.00,1.00,-1,-1,-1\n";
  for (const std::string_view text : {
           clean.c_str(),
           "2,7,1,2,3,4\n1,-1,-3.5,20,30,40,.9",
           "\uFEFF1, -1, -3.5, 20, 30, 40, 0.9,\r\n\r\n2, 7, 1, 2, 3, 4, 1,\r\n",
           "Frame;Id;X;Y;W;H;Score\r1;-1;-3.5;20;30;40;0.9\r2;7;1;2;3;4;1\r",
           "1;-1;-3,5;20;30;40;0,9\n2;7;1;2;3;4;1\n",
           "# by numpy\n1.0e+00 -1.0e+00  -3.5 20 30 40 9e-1\n2\t7\t1\t2\t3\t4\t+1\n",
           "\"1\",\"-1\",\"-3.5\",\"20\",\"30\",\"40\",\"0.9\",car\n2,7,1,2,3,4,1\n",
       }) {
    EXPECT_EQ(written(parsed(text)), clean) << text;
  }
  EXPECT_TRUE(parsed("").empty());
}

TEST(MotFile, NamesTheLineAndTheFault) {
  const std::pair<std::string, std::string> faults[] = {
      {"2,-1,1,2,3", "ends before its height"},
      {"2,-1,1,two,3,4,1", "top 'two' is not a number"},
      {"2,-1,1,,3,4,1", "top '' is not a number"},
      {"2,-1,1,2,nan,4,1", "width 'nan'"},
      {"2,-1,1,2,3,-4,1", "height -4 is negative"},
      {"2.5,-1,1,2,3,4,1", "not a whole number"},
      {"1e12,-1,1,2,3,4,1", "frame 1e12 is too large"},
      {"2,-1,1,2,3,4,0.9x", "score '0.9x'"}};
  for (const auto& fault : faults) {
    EXPECT_TRUE(test::fails_with([&] { parsed("1,-1,1,2,3,4,1\r\n\r\n" + fault.first); },
                                 ErrorCode::kInvalidArgument, {"det.txt, line 3", fault.second}));
  }
  EXPECT_TRUE(test::fails_with([] { track_mot({}, {.fps = 0}); }, ErrorCode::kInvalidArgument,
                               {"frame rate of 0"}));
}

MotRow walker(int frame, int id, float left, float score = 1) {
  return {frame, id, {left, 0, left + 50, 100}, score};
}

TEST(MotMetrics, CountsEachKindOfError) {
  std::vector<MotRow> truth, tracks;
  for (int frame = 1; frame <= 10; ++frame) {
    truth.push_back(walker(frame, 1, 0));
    truth.push_back(walker(frame, 2, 900, 0));  // marked to be left out
    if (frame != 7) tracks.push_back(walker(frame, frame < 7 ? 5 : 6, 10));
    // A closer box does not take over a pair that stands.
    if (frame == 3 || frame == 4) tracks.push_back(walker(frame, 9, 0));
  }
  const test::MotScore score = test::score_tracks(truth, tracks);
  EXPECT_EQ(score.misses, 1);
  EXPECT_EQ(score.false_positives, 2);
  EXPECT_EQ(score.switches, 1);
  EXPECT_DOUBLE_EQ(score.mota, 60);
  EXPECT_DOUBLE_EQ(score.idf1, 200.0 * 6 / 21);
}

TEST(MotTracking, GivesRowsOnlyForMatchedFramesAndBridgesGaps) {
  std::vector<MotRow> detections;
  for (const int frame : {1, 2, 3, 4, 5, 12, 13, 2'000'000'000, 2'000'000'001}) {
    detections.push_back(walker(frame, -1, 5.0F * (frame % 100), -1));
  }
  std::string seen;
  for (const MotRow& row : track_mot(detections, {}))
    seen += concat(row.frame % 100, ":", row.id, " ");
  EXPECT_EQ(seen, "1:1 2:1 3:1 4:1 5:1 12:1 13:1 1:2 ");
}

TEST(MotTracking, BeatsSortOnTudCampus) {
  REQUIRE_CORPUS();
  const std::filesystem::path folder = test::corpus_path("video/mot/TUD-Campus");
  const test::MotScore score =
      test::score_tracks(read_mot(folder / "gt.txt"), track_mot(read_mot(folder / "det.txt"), {}));
  EXPECT_GE(score.mota, 65);
  EXPECT_LE(score.switches, 3);
}

}  // namespace
}  // namespace tpu::vision
