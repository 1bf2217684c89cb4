#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "plugins/vision/result.h"
#include "tpuinfer/error.h"

namespace tpu::feed {

/// Counts what a video shows, by class.
class Tally {
 public:
  /// Call it with each frame's result.
  void add(const vision::Result& result) {
    std::map<std::string, uint64_t> here;
    for (const vision::Object& object : result.objects) {
      ++here[object.label];
      if (object.track) class_of_track_[*object.track] = object.label;
    }
    if (!result.classes.empty()) here.try_emplace(result.classes.front().label);
    for (const vision::ClassArea& area : result.areas) {
      if (!area.background) here.try_emplace(area.label);
    }
    for (const auto& [label, objects] : here) {
      Count& count = classes_[label];
      ++count.frames;
      count.most_at_once = std::max(count.most_at_once, objects);
    }
  }

  /// A line for each class, the commonest first, such as
  /// "car: 14 tracked, at most 6 at once, in 230 frames".
  std::vector<std::string> lines() const {
    std::map<std::string, Count> classes = classes_;
    for (const auto& [track, label] : class_of_track_) ++classes[label].tracks;
    std::vector<std::pair<std::string, Count>> ranked(classes.begin(), classes.end());
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) {
      return std::pair(entry.second.tracks, entry.second.frames);
    });
    std::vector<std::string> lines;
    lines.reserve(ranked.size());
    for (const auto& [label, count] : ranked) {
      lines.push_back(
          concat(label, ": ", count.tracks ? concat(count.tracks, " tracked, ") : "",
                 count.most_at_once ? concat("at most ", count.most_at_once, " at once, ") : "",
                 "in ", count.frames, count.frames == 1 ? " frame" : " frames"));
    }
    return lines;
  }

 private:
  struct Count {
    uint64_t tracks = 0, frames = 0, most_at_once = 0;
  };

  std::map<std::string, Count> classes_;
  std::map<int, std::string> class_of_track_;
};

}  // namespace tpu::feed
