#include "app/drone-feed/outputs/capped_files.h"

#include <fcntl.h>

#include <algorithm>
#include <map>

#include "app/drone-feed/base/files.h"
#include "plugins/vision/folder.h"

namespace tpu::feed {

namespace fs = std::filesystem;

CappedFiles::CappedFiles(Naming naming, uint64_t cap_bytes, uint64_t& freed_bytes)
    : naming_(std::move(naming)), cap_bytes_(cap_bytes), freed_bytes_(freed_bytes) {}

void CappedFiles::for_each_older(
    const std::function<void(uint64_t, const fs::path&)>& visit) const {
  // Raw, as a name need not be UTF-8.
  g_autoptr(GRegex) pattern =
      g_regex_new(naming_.pattern.c_str(), G_REGEX_RAW, GRegexMatchFlags{}, nullptr);
  std::error_code error;
  for (const auto& entry : vision::list_folder(naming_.folder, error)) {
    const std::string name = entry.path().filename();
    g_autoptr(GMatchInfo) match = nullptr;
    if (g_regex_match(pattern, name.c_str(), GRegexMatchFlags{}, &match) &&
        entry.is_regular_file(error)) {
      visit(std::stoull(Owned<char>(g_match_info_fetch(match, 1)).get()), entry.path());
    }
  }
}

void CappedFiles::catch_up() {
  bool is_behind = false;
  for_each_older([&](uint64_t number, const fs::path&) { is_behind |= number > last_number_; });
  if (is_behind) scan();
}

void CappedFiles::scan() {
  std::map<uint64_t, Group> groups;
  for_each_older([&](uint64_t number, const fs::path& path) {
    std::error_code gone;
    const uint64_t bytes = fs::file_size(path, gone);
    groups[number].paths.push_back(path);
    if (!gone) groups[number].bytes += bytes;
  });
  older_.clear();
  older_bytes_ = current_bytes_ = 0;
  for (auto& [number, group] : groups) {
    last_number_ = number;
    older_bytes_ += group.bytes;
    older_.push_back(std::move(group));
  }
}

Descriptor CappedFiles::open(const fs::path& path, int flags) {
  while (true) {
    Descriptor file(::open(path.c_str(), flags | O_WRONLY | O_CLOEXEC, 0666));
    if (file) {
      current_bytes_ += std::max<off_t>(0, lseek(file.get(), 0, SEEK_END));
      return file;
    }
    make_room_or_fail(errno);
  }
}

void CappedFiles::write(const Descriptor& file, std::string_view bytes) {
  while (total_bytes() + bytes.size() > cap_bytes_ && !older_.empty()) delete_oldest();
  while (const int cause = write_whole(file.get(), bytes)) make_room_or_fail(cause);
  current_bytes_ += bytes.size();
}

void CappedFiles::retire(std::vector<fs::path> paths) {
  ++last_number_;
  freed_bytes_ = 0;
  older_bytes_ += current_bytes_;
  older_.push_back({std::move(paths), std::exchange(current_bytes_, 0)});
}

void CappedFiles::delete_oldest() {
  for (const fs::path& path : older_.front().paths) fs::remove(path);
  older_bytes_ -= older_.front().bytes;
  older_.pop_front();
}

bool CappedFiles::make_room() {
  if (older_.empty()) return false;
  const uint64_t expected = std::ranges::max_element(older_, {}, &Group::bytes)->bytes;
  if (freed_bytes_ >= std::max(expected, current_bytes_ + 1)) return false;
  freed_bytes_ += older_.front().bytes;
  delete_oldest();
  return true;
}

void CappedFiles::make_room_or_fail(int cause) {
  if ((cause != ENOSPC && cause != EDQUOT) || !make_room()) fail_with(cause);
}

void CappedFiles::fail_with(int cause) const {
  fail_to_write(naming_.action, cause, naming_.cap_key);
}

}  // namespace tpu::feed
