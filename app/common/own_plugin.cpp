#include "app/common/own_plugin.h"

namespace tpu {

std::filesystem::path own_plugin() {
  constexpr const char* kInBuildTree = "../lib";
  std::error_code error;
  const auto folder = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  if (error) return {};
  for (const char* libraries : {TPUINFER_BIN_TO_LIB, kInBuildTree}) {
    const auto file = folder / libraries / "gstreamer-1.0/libgsttpuinfer.so";
    if (std::filesystem::exists(file, error)) return file.lexically_normal();
  }
  return {};
}

}  // namespace tpu
