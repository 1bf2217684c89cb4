// SRTM's .hgt files: one degree square, in rows of big-endian heights from the north-west.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "plugins/vision/ground/terrain.h"

namespace tpu::vision {

/// The tiles in a folder and the folders in it. A tile is never read whole, as it may be 26 MB.
class TileFolder {
 public:
  struct Excerpt {
    std::vector<Patch> patches;
    /// By the name of each tile that is missing or unreadable: the cause, with the remedy.
    std::map<std::string, std::string> lacks;
  };

  /// It only lists them. Throws Error if it cannot.
  explicit TileFolder(std::filesystem::path folder);

  /// Of the tiles that lie within so many metres to the north, south, east or west, as "N44W072".
  static std::vector<std::string> names_near(Place place, double metres);
  /// Adds that part of them.
  void read_near(Place place, double metres, Excerpt& excerpt) const;
  /// What is wrong with the folder or any file in it, as far as names and sizes show.
  std::vector<std::string> flaws() const;

 private:
  void note(const std::filesystem::path& path);

  std::filesystem::path folder_;
  std::map<std::string, std::filesystem::path> files_;  // by their tiles' names
};

}  // namespace tpu::vision
