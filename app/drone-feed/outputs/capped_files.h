#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "app/drone-feed/base/owned.h"

namespace tpu::feed {

/// Files of ours in one folder: those being written, and numbered older ones. The oldest are
/// deleted at a cap, and sparingly when the disk is full. It touches no other file, and throws
/// Error.
class CappedFiles {
 public:
  struct Naming {
    std::filesystem::path folder;
    /// A regular expression for the names of older files. Its one group is their number.
    std::string pattern;
    std::string action;   // for messages, as in "record in FOLDER"
    std::string cap_key;  // in the configuration
  };

  /// `freed_bytes` counts what a full disk has cost since new files were last finished. It must
  /// outlast a failure, or each new attempt would delete more for another program to take.
  CappedFiles(Naming naming, uint64_t cap_bytes, uint64_t& freed_bytes);

  /// Starts afresh, by finding the older files.
  void scan();
  /// Scans only if another program has added files.
  void catch_up();
  uint64_t next_number() const { return last_number_ + 1; }
  /// For writing. What it holds counts towards the cap.
  Descriptor open(const std::filesystem::path& path, int flags);
  /// All of the bytes are written, or none.
  void write(const Descriptor& file, std::string_view bytes);
  /// The files that were being written become the newest of the older ones, with next_number().
  void retire(std::vector<std::filesystem::path> paths);

  void set_cap(uint64_t bytes) { cap_bytes_ = bytes; }
  uint64_t total_bytes() const { return older_bytes_ + current_bytes_; }
  uint64_t current_bytes() const { return current_bytes_; }
  /// Deletes the oldest for a disk that is short, unless enough has gone for the next files.
  bool make_room();
  /// Whether to begin new files, so that deleting the oldest loses only a small share.
  bool are_large() const { return current_bytes_ >= cap_bytes_ / 4; }
  /// With an errno.
  [[noreturn]] void fail_with(int cause) const;

 private:
  struct Group {
    std::vector<std::filesystem::path> paths;
    uint64_t bytes = 0;
  };

  void for_each_older(
      const std::function<void(uint64_t, const std::filesystem::path&)>& visit) const;
  void delete_oldest();
  void make_room_or_fail(int cause);

  Naming naming_;
  uint64_t cap_bytes_;
  uint64_t& freed_bytes_;
  uint64_t older_bytes_ = 0, current_bytes_ = 0, last_number_ = 0;
  std::deque<Group> older_;  // oldest first
};

}  // namespace tpu::feed
