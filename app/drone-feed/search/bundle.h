#pragma once

#include "app/drone-feed/search/runs.h"
#include "app/drone-feed/search/search.h"

namespace tpu::feed {

/// A search as one ZIP file, for the team: the report, its pictures and the map files. It is made
/// while it is sent, so it needs no room on a disk that may be full. It waits for the disk.
class Bundle {
 public:
  using Sink = std::function<bool(std::string_view)>;

  Bundle(const Search& search, Runs runs);

  /// As in "search-2025-06-01-0930".
  const std::string& name() const { return name_; }
  int64_t size() const;
  /// It is the same for the same content.
  std::string tag() const;
  /// Gives it in pieces, until `sink` returns false. Throws Error if a picture has changed.
  void write(const Sink& sink) const;

 private:
  struct Entry {
    std::string name;
    int64_t size = 0;
    std::shared_ptr<const std::string> content;  // or else it is this file of this run
    int run = 0;
    std::string file;
  };

  bool add_pictures(const Find& find);
  std::string read(const Entry& entry) const;

  Runs runs_;
  std::string name_;
  UtcTime time_;
  std::vector<Entry> entries_;
};

}  // namespace tpu::feed
