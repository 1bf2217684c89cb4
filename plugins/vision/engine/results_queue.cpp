#include "plugins/vision/engine/results_queue.h"

#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <mutex>

#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

constexpr size_t kMostWaitingLines = 900;  // half a minute
constexpr std::chrono::seconds kStalledAfter(1);

}  // namespace

struct ResultsQueue::Shared {
  std::mutex mutex;  // covers the rest
  std::condition_variable changed;
  std::deque<std::string> lines;  // the first may be being written
  std::exception_ptr failure;
  bool closing = false;

  void write_to(ResultsFile& file) {
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [this] { return closing || !lines.empty(); });
      if (lines.empty()) return;
      const std::string line = std::move(lines.front());
      lock.unlock();
      file.write(line);
      lock.lock();
      lines.pop_front();
      changed.notify_all();
    }
  }
};

ResultsQueue::ResultsQueue(std::unique_ptr<ResultsFile> file)
    : shared_(std::make_shared<Shared>()), writer_([shared = shared_, file = std::move(file)] {
        try {
          shared->write_to(*file);
        } catch (const Error&) {
          const std::lock_guard lock(shared->mutex);
          shared->failure = std::current_exception();
          shared->lines.clear();
          shared->changed.notify_all();
        }
      }) {
  pthread_setname_np(writer_.native_handle(), "results");
}

ResultsQueue::~ResultsQueue() {
  std::unique_lock lock(shared_->mutex);
  shared_->closing = true;
  shared_->changed.notify_all();
  while (const size_t before = shared_->lines.size()) {
    const auto has_moved = [&] { return shared_->lines.size() < before; };
    if (!shared_->changed.wait_for(lock, kStalledAfter, has_moved)) break;
  }
  const bool has_stalled = !shared_->lines.empty();
  lock.unlock();
  has_stalled ? writer_.detach() : writer_.join();
}

bool ResultsQueue::push(std::string line) {
  const std::lock_guard lock(shared_->mutex);
  if (shared_->failure) std::rethrow_exception(shared_->failure);
  if (shared_->lines.size() >= kMostWaitingLines) return false;
  shared_->lines.push_back(std::move(line));
  shared_->changed.notify_all();
  return true;
}

}  // namespace tpu::vision
