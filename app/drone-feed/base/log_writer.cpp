#include "app/drone-feed/base/log_writer.h"

#include <thread>

#include "app/drone-feed/base/files.h"
#include "app/drone-feed/base/loop.h"
#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

constexpr size_t kMostWaiting = 500;
constexpr std::chrono::milliseconds kStall(250);

}  // namespace

LogWriter::LogWriter() {
  std::thread([this] { write_for_ever(); }).detach();
}

void LogWriter::write(int descriptor, std::string line) {
  const std::lock_guard lock(mutex_);
  waiting_.emplace_back(descriptor, std::move(line));
  if (waiting_.size() > kMostWaiting) {
    waiting_.pop_front();
    ++dropped_;
  } else {
    ++unwritten_;
  }
  changed_.notify_all();
}

void LogWriter::flush() {
  std::unique_lock lock(mutex_);
  while (const size_t before = unwritten_) {
    if (!changed_.wait_for(lock, kStall, [&] { return unwritten_ < before; })) return;
  }
}

void LogWriter::write_for_ever() {
  name_this_thread("log");
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return !waiting_.empty(); });
    const auto [descriptor, line] = std::move(waiting_.front());
    waiting_.pop_front();
    const size_t dropped = std::exchange(dropped_, 0);
    lock.unlock();
    if (dropped) {
      write_whole(STDERR_FILENO, concat("drone-feed: warning: ", dropped,
                                        " lines were lost, as the log was not being read\n"));
    }
    write_whole(descriptor, line);
    lock.lock();
    --unwritten_;
    changed_.notify_all();
  }
}

}  // namespace tpu::feed
