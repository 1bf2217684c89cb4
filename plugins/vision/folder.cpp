#include "plugins/vision/folder.h"

#include <dirent.h>

#include <cerrno>
#include <memory>
#include <string_view>

namespace tpu::vision {

std::vector<std::filesystem::directory_entry> list_folder(const std::filesystem::path& folder,
                                                          std::error_code& error) {
  std::vector<std::filesystem::directory_entry> entries;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  while (stream) {
    errno = 0;
    const dirent* entry = readdir(stream.get());
    if (!entry) break;
    const std::string_view name = entry->d_name;
    std::error_code gone;
    if (name != "." && name != "..") entries.emplace_back().assign(folder / name, gone);
  }
  error.assign(errno, std::generic_category());
  return entries;
}

}  // namespace tpu::vision
