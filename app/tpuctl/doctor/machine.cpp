#include "app/tpuctl/doctor/machine.h"

#include <algorithm>
#include <sstream>

#include "models/store/installed.h"
#include "plugins/vision/labels/encoding.h"
#include "tpuinfer/error.h"
#include "tpuinfer/file.h"

namespace tpu::ctl {

namespace fs = std::filesystem;

bool Machine::has(const fs::path& path) const {
  std::error_code ignored;
  return fs::exists(locate(path), ignored);
}

std::vector<fs::path> Machine::list(const fs::path& folder) const {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(locate(folder), error), end; !error && entry != end;
       entry.increment(error)) {
    paths.push_back(folder / entry->path().filename());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

std::string Machine::text(const fs::path& path) const try {
  const Bytes bytes = read_file(locate(path), "file", size_t{1} << 20);
  return std::string(vision::trim(std::string(bytes.begin(), bytes.end())));
} catch (const Error&) {
  return "";
}

bool Machine::has_plugin(const std::string& name) const {
  const std::string file = "libgst" + name + ".so";
  // A distribution's GStreamer does not look below /usr/local.
  std::vector<fs::path> libraries = list("/usr/lib");  // for the architecture's folder
  libraries.insert(libraries.end(),
                   {"/usr/lib", "/usr/lib64", store::environment("HOME") + "/.local/share"});
  for (const fs::path& library : libraries) {
    const fs::path folder = library / "gstreamer-1.0";
    if (has(folder / file) || has(folder / "plugins" / file)) return true;
  }
  std::istringstream folders(store::environment("GST_PLUGIN_PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::error_code ignored;
    if (has(fs::absolute(fs::path(folder) / file, ignored))) return true;
  }
  return false;
}

}  // namespace tpu::ctl
