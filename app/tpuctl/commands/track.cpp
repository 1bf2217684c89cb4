#include <cmath>
#include <iostream>

#include "app/tpuctl/cli/json.h"
#include "app/tpuctl/cli/text.h"
#include "app/tpuctl/commands/commands.h"
#include "plugins/vision/track/mot.h"
#include "tpuinfer/error.h"

namespace tpu::ctl {
namespace {

constexpr float kLargestScore = 1000;

void print_json(const vision::MotRow& row) {
  const auto number = [](float value) { return Json::verbatim(fixed(value, 2)); };
  Json::object({{"frame", row.frame},
                {"track", row.id},
                {"left", number(row.box.left)},
                {"top", number(row.box.top)},
                {"width", number(row.box.width())},
                {"height", number(row.box.height())},
                {"score", number(row.score)}})
      .print();
}

class Track final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.describe("track", "Run the tracker over MOTChallenge detections",
                   "Rows, in and out, are frame,id,left,top,width,height,score. One is printed for "
                   "each\ntrack that was matched in a frame.\n\nExample:\n"
                   "  tpuctl track det.txt --fps 30 > tracks.txt");
    flags.path("DET_FILE", "FILE", file_, "The detections");
    flags.require("DET_FILE");
    flags.number("--fps", settings_.fps, 0.01, 10000, "The video's frames a second");
    flags.number("--threshold", threshold_, -kLargestScore, kLargestScore,
                 "The least score that starts a track; unset, 0.5 to 0.7 to suit the file");
    flags.toggle("--json", json_, "Print each row as a line of JSON");
  }

  int run() override {
    if (std::isfinite(threshold_)) settings_.threshold = threshold_;
    const std::vector<vision::MotRow> detections = vision::read_mot(file_);
    const std::vector<vision::MotRow> rows = vision::track_mot(detections, settings_);
    if (detections.empty()) {
      print_warning(concat(file_.string(), " has no detections"));
    } else if (rows.empty()) {
      print_warning("no track was started; if the scores are low, lower --threshold");
    }
    for (const vision::MotRow& row : rows) {
      if (json_) {
        print_json(row);
      } else {
        std::cout << to_string(row) << '\n';
      }
    }
    return 0;
  }

 private:
  std::filesystem::path file_;
  vision::MotSettings settings_;
  float threshold_ = INFINITY;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> track_command() { return std::make_unique<Track>(); }

}  // namespace tpu::ctl
