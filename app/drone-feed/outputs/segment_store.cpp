#include "app/drone-feed/outputs/segment_store.h"

#include <fcntl.h>

#include <iomanip>
#include <map>
#include <system_error>

#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;

// The number orders them, as a Pi has no clock that survives a power cut.
constexpr const char* kPattern = "^feed-[0-9]{6,18}-[0-9]{8}-[0-9]{6}\\.(ts|jsonl)$";

std::string segment_stem(uint64_t number) {
  g_autoptr(GDateTime) now = g_date_time_new_now_local();
  const Owned<char> when(g_date_time_format(now, "%Y%m%d-%H%M%S"));
  return concat("feed-", std::setfill('0'), std::setw(6), number, '-', when.get());
}

[[noreturn]] void throw_errno() { throw std::system_error(errno, std::generic_category()); }

Descriptor create(const fs::path& path) {
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (!file) throw_errno();
  return file;
}

}  // namespace

SegmentStore::Files::~Files() { sync(); }

void SegmentStore::Files::sync() const {
  fsync(video.get());
  fsync(results.get());
}

SegmentStore::SegmentStore(fs::path folder, uint64_t cap_bytes)
    : folder_(std::move(folder)), cap_bytes_(cap_bytes) {
  fs::create_directories(folder_);
  if (access(folder_.c_str(), W_OK) != 0) throw_errno();
  find_segments();
}

void SegmentStore::find_segments() {
  std::map<std::pair<uint64_t, std::string>, uint64_t> sizes;
  for (const auto& entry : fs::directory_iterator(folder_)) {
    const std::string name = entry.path().filename();
    if (!entry.is_regular_file() || !g_str_is_ascii(name.c_str()) ||
        !g_regex_match_simple(kPattern, name.c_str(), GRegexCompileFlags{}, GRegexMatchFlags{})) {
      continue;
    }
    sizes[{std::stoull(name.substr(5)), entry.path().stem()}] += entry.file_size();
  }
  for (const auto& [key, bytes] : sizes) {
    last_number_ = key.first;
    segments_.push_back({key.second, bytes});
    total_bytes_ += bytes;
  }
}

void SegmentStore::begin_segment() {
  const std::string stem = segment_stem(++last_number_);
  auto files = std::make_shared<Files>();
  files->video = create(folder_ / (stem + ".ts"));
  files->results = create(folder_ / (stem + ".jsonl"));
  files_ = std::move(files);
  segments_.push_back({stem});
}

void SegmentStore::write_video(std::string_view bytes) { write(files_->video, bytes); }

void SegmentStore::write_results(std::string_view lines) { write(files_->results, lines); }

void SegmentStore::write(const Descriptor& file, std::string_view bytes) {
  while (total_bytes_ + bytes.size() > cap_bytes_ && segments_.size() > 1) {
    for (const char* ending : {".ts", ".jsonl"}) {
      fs::remove(folder_ / (segments_.front().stem + ending));
    }
    total_bytes_ -= segments_.front().bytes;
    segments_.pop_front();
  }
  total_bytes_ += bytes.size();
  segments_.back().bytes += bytes.size();
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = ::write(file.get(), bytes.data() + done, bytes.size() - done);
    if (count > 0) done += count;
    if (count >= 0 || errno == EINTR) continue;
    const int cause = errno;
    // No half packet and no half line is left at the end.
    std::ignore = ftruncate(file.get(), lseek(file.get(), 0, SEEK_CUR) - static_cast<off_t>(done));
    throw std::system_error(cause, std::generic_category());
  }
}

void SegmentStore::sync() {
  if (syncing_.valid() && syncing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    return;
  }
  // On a thread of its own: a card can take seconds, and the writing must go on.
  syncing_ = std::async(std::launch::async, [files = files_] { files->sync(); });
}

}  // namespace tpu::feed
