#pragma once

#include <filesystem>
#include <string_view>

namespace tpu::vision {

/// A JSON Lines file that only ever holds whole lines.
class ResultsFile {
 public:
  /// Empties or creates the file; "-" is standard output. Throws Error.
  explicit ResultsFile(std::filesystem::path path);
  ResultsFile(const ResultsFile&) = delete;
  ResultsFile& operator=(const ResultsFile&) = delete;
  ~ResultsFile();

  /// Adds a newline, and buffers nothing. Throws Error.
  void write(std::string_view line);

 private:
  std::filesystem::path path_;
  int descriptor_;
  std::string line_;
};

}  // namespace tpu::vision
