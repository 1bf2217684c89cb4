#include "app/common/own_files.h"

namespace tpu {
namespace {

std::filesystem::path own_folder() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
}

/// Both folders are relative to the program's own.
std::filesystem::path find_beside(const char* installed, const char* built, const char* name) {
  std::error_code error;
  const auto programs = own_folder();
  if (programs.empty()) return {};
  for (const char* folder : {installed, built}) {
    const auto file = programs / folder / name;
    if (std::filesystem::exists(file, error)) return file.lexically_normal();
  }
  return {};
}

}  // namespace

std::filesystem::path own_plugin() {
  return find_beside(TPUINFER_BIN_TO_LIB, "../lib", "gstreamer-1.0/libgsttpuinfer.so");
}

std::filesystem::path own_downloader() {
  return find_beside(TPUINFER_BIN_TO_LIBEXEC, "../libexec", "tpuinfer/tpuinfer-download");
}

std::filesystem::path own_feed() { return find_beside(".", ".", "drone-feed"); }

// A build tree has a link to the source's folder.
std::filesystem::path own_data(const char* folder) {
  std::error_code ignored;
  const auto built = own_folder() / ".." / folder;
  const bool is_built = std::filesystem::is_symlink(built, ignored);
  return (is_built ? built : own_folder() / TPUINFER_BIN_TO_DATA / folder).lexically_normal();
}

}  // namespace tpu
