#include "app/drone-feed/outputs/recordings.h"

#include "app/drone-feed/outputs/segment_store.h"
#include "plugins/vision/folder.h"

namespace tpu::feed {

Keys RecordSettings::keys() {
  return section(
      "record",
      {setting::path("folder", folder, "Record here"),
       setting::real("segment_seconds", segment_seconds, {1, 86400}, "The length of a segment"),
       setting::whole("max_megabytes", max_megabytes, {1, 999999},
                      "The cap on the folder's recordings, at which the oldest are deleted"),
       setting::on_or_off("overlay", overlay,
                          "Record what is drawn too. A clean picture takes an encode of its own")},
      {{"--record", "folder", "DIR", "Record segments here, with their results and telemetry"}});
}

std::vector<Recordings::Entry> Recordings::list() const {
  std::vector<Entry> found;
  std::error_code gone;
  for (const auto& entry : vision::list_folder(folder, gone)) {
    const std::string name = entry.path().filename();
    if (!name.ends_with(".ts") || !matches(kSegmentPattern, name) || entry.is_symlink(gone))
      continue;
    if (const uint64_t bytes = entry.file_size(gone); !gone) found.push_back({name, bytes});
  }
  std::ranges::sort(found, std::greater(), &Entry::name);
  return found;
}

std::shared_ptr<OpenFile> Recordings::open(const std::string& name) const {
  return matches(kSegmentPattern, name) ? open_within(folder, name) : nullptr;
}

}  // namespace tpu::feed
