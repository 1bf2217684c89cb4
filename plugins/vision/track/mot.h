// MOTChallenge's text files: frame, id, left, top, width, height, score, and columns that we skip.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "plugins/vision/result.h"

namespace tpu::vision {

struct MotRow {
  int frame = 0;
  int id = -1;
  Box box;  // in pixels
  float score = 1;
};

/// In the order of their frames. `name` is for errors, which also give the line.
std::vector<MotRow> parse_mot(std::string_view text, std::string_view name);
std::vector<MotRow> read_mot(const std::filesystem::path& path);
/// One line, without the newline.
std::string to_string(const MotRow& row);

struct MotSettings {
  double fps = 25;
  float threshold = 0.5F;  // a weaker detection keeps a track alive, but starts none
};

/// Tracks detections, which are in the order of their frames, as if from a still camera. Gives a
/// row for each track that was matched in a frame, from that frame and the earlier ones alone.
std::vector<MotRow> track_mot(std::span<const MotRow> detections, const MotSettings& settings);

}  // namespace tpu::vision
