#include "app/drone-feed/outputs/segment_store.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <iomanip>

#include "app/drone-feed/base/files.h"
#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;

/// Left free for the system and the other outputs, but never more than a tenth of our room.
constexpr uint64_t kReserveBytes = 64'000'000;

std::string segment_stem(uint64_t number) {
  g_autoptr(GDateTime) now = g_date_time_new_now_local();
  const Owned<char> when(g_date_time_format(now, "%Y%m%d-%H%M%S"));
  return concat("feed-", std::setfill('0'), std::setw(6), number, '-', when.get());
}

}  // namespace

UtcTime time_in_name(const std::string& name) {
  std::string text =
      name.substr(name.find('-', name.find('-') + 1) + 1, sizeof "YYYYMMDD-HHMMSS" - 1);
  std::ranges::replace(text, '-', 'T');
  g_autoptr(GTimeZone) zone = g_time_zone_new_local();
  g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text.c_str(), zone);
  return UtcTime(std::chrono::seconds(time ? g_date_time_to_unix(time) : 0));
}

// A full disk would otherwise collect an empty segment at each attempt.
SegmentStore::Segment::~Segment() {
  sync();
  if (!video || lseek(video.get(), 0, SEEK_END) > 0) return;
  unlink(video_path.c_str());
  unlink(results_path.c_str());
  unlink(log_path.c_str());
}

void SegmentStore::Segment::sync() const {
  fsync(video.get());
  fsync(results.get());
  fsync(log.get());
}

SegmentStore::SegmentStore(fs::path folder, uint64_t cap_bytes, uint64_t& freed_bytes)
    : folder_(std::move(folder)),
      cap_bytes_(cap_bytes),
      files_({folder_, kSegmentPattern, "record in " + folder_.string(), "record.max_megabytes"},
             cap_bytes, freed_bytes) {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error) files_.fail_with(error.value());
  if (access(folder_.c_str(), W_OK) != 0) files_.fail_with(errno);
  files_.scan();
}

std::string SegmentStore::begin_segment() {
  if (segment_) files_.retire({segment_->video_path, segment_->results_path, segment_->log_path});
  // Another program that records here must wait for its number until ours is taken.
  const Descriptor folder(open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  flock(folder.get(), LOCK_EX);
  files_.catch_up();
  const std::string stem = segment_stem(files_.next_number());
  auto segment = std::make_shared<Segment>();
  segment->video_path = folder_ / (stem + ".ts");
  segment->results_path = folder_ / (stem + ".jsonl");
  segment->log_path = folder_ / (stem + kLogEnding);
  segment->video = files_.open(segment->video_path, O_CREAT | O_EXCL);
  segment->results = files_.open(segment->results_path, O_CREAT | O_EXCL);
  segment->log = files_.open(segment->log_path, O_CREAT | O_EXCL);
  flock(folder.get(), LOCK_UN);
  segment_ = std::move(segment);
  return segment_->video_path.filename();
}

void SegmentStore::keep_reserve() {
  std::error_code error;
  const fs::space_info disk = fs::space(folder_, error);
  // Some network and user-space file systems give no figures.
  if (error || disk.capacity == 0) return;
  const uint64_t room = disk.available + files_.total_bytes();
  room_bytes_ = std::min(cap_bytes_, room);
  if (disk.available < std::min(kReserveBytes, room / 10)) files_.make_room();
}

void SegmentStore::tend() {
  if (!is_still_at(segment_->video, segment_->video_path)) {
    fail(ErrorCode::kIo, segment_->video_path.string(), " has been removed");
  }
  keep_reserve();
  if (syncing_.valid() && syncing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    return;
  }
  // On a thread of its own: a card can take seconds, and the writing must go on.
  syncing_ = std::async(std::launch::async, [segment = segment_] { segment->sync(); });
}

}  // namespace tpu::feed
