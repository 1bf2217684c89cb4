// MOTChallenge's text files: frame, id, left, top, width, height, score, and columns that we skip.
#pragma once

#include <filesystem>
#include <optional>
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
std::vector<MotRow> parse_mot(ByteView bytes, std::string_view name);
std::vector<MotRow> read_mot(const std::filesystem::path& path);
/// One line, without the newline.
std::string to_string(const MotRow& row);

struct MotSettings {
  double fps = 25;
  /// A weaker detection keeps a track alive, but starts none. Unset: from 0.5 to 0.7, by how high
  /// the detector's scores run.
  std::optional<float> threshold;
};

/// Tracks detections, which are in the order of their frames, as if from a still camera. Gives a
/// row for each track that was matched in a frame, and never looks ahead for a box.
std::vector<MotRow> track_mot(std::span<const MotRow> detections, const MotSettings& settings);

}  // namespace tpu::vision
