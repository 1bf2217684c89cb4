#include "plugins/vision/engine/result_history.h"

namespace tpu::vision {
namespace {

constexpr int64_t kOldestNs = 500'000'000;
/// How many frames the small stream may run ahead of the main one.
constexpr size_t kMostEntries = 1024;

}  // namespace

void ResultHistory::add(int64_t pts_ns, ReportPtr report) {
  const std::lock_guard lock(mutex_);
  if (!entries_.empty() && pts_ns < entries_.back().pts_ns) entries_.clear();
  if (entries_.size() == kMostEntries) entries_.pop_front();
  entries_.push_back({pts_ns, std::move(report)});
  ended_ = false;
  changed_.notify_all();
}

void ResultHistory::end() {
  const std::lock_guard lock(mutex_);
  ended_ = true;
  changed_.notify_all();
}

void ResultHistory::forget() {
  const std::lock_guard lock(mutex_);
  entries_.clear();
  ended_ = false;
}

void ResultHistory::set_interrupted(bool interrupted) {
  const std::lock_guard lock(mutex_);
  interrupted_ = interrupted;
  changed_.notify_all();
}

ReportPtr ResultHistory::find(int64_t pts_ns, Duration limit) {
  std::unique_lock lock(mutex_);
  if (limit > Duration::zero())
    changed_.wait_for(lock, limit, [&] {
      return ended_ || interrupted_ ||
             (!entries_.empty() && entries_.back().pts_ns >= pts_ns - kSameFrameNs);
    });
  const auto has_come = [&](const Entry& entry) { return entry.pts_ns - kSameFrameNs <= pts_ns; };
  while (entries_.size() > 1 && has_come(entries_[1])) entries_.pop_front();
  if (entries_.empty() || !has_come(entries_[0]) || pts_ns - entries_[0].pts_ns > kOldestNs)
    return nullptr;
  return entries_[0].report;
}

}  // namespace tpu::vision
