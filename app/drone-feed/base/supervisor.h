// The one rule for a part of drone-feed that can fail or stall. It lives on a thread and a loop of
// its own, so whatever it waits for holds up nothing else. It fails by throwing, in its constructor
// or from anything that its loop guards. It is then destroyed, reported, and made again.
#pragma once

#include <condition_variable>
#include <string>
#include <thread>

#include "app/drone-feed/base/loop.h"

namespace tpu::feed {

class Part {
 public:
  virtual ~Part() = default;
  /// Before a clean end, on the part's own thread: lets what is queued through.
  virtual void finish() {}
  /// A part that has yet to reach its peer is not back from an earlier failure.
  virtual bool is_connected() const { return true; }
};

/// Which failures end the program, in place of being retried.
enum class Fatal {
  kNone,
  kMistakes,  // any but ErrorCode::kIo from the first constructor: a setting is wrong
  kAll,
};

class Supervisor {
 public:
  using Maker = std::function<std::unique_ptr<Part>()>;

  /// `name` begins its messages, as in "the display".
  Supervisor(std::string name, Fatal fatal, Maker make);
  /// Waits for the thread, however long that takes.
  ~Supervisor();

  /// Before start(): a part that is failing at stop() is made once more, to finish its work.
  void try_at_end() { tries_at_end_ = true; }
  void start();
  /// Asks the part to finish, and returns at once.
  void stop();
  /// False if the part has not ended by that uptime().
  bool await_end(Nanoseconds deadline);
  /// The same, with a warning.
  bool end_by(Nanoseconds deadline);

  const std::string& name() const { return name_; }
  /// Whether the first attempt has made the part, or has failed in a way that is retried.
  bool has_tried() const;
  /// Why the part does not work. It is empty once the part has worked for a while.
  std::string fault() const;

 protected:
  mutable std::mutex mutex_;  // covers the two below, and the private members after make_
  Part* part_ = nullptr;
  Loop* loop_ = nullptr;  // set while part_ is

 private:
  void supervise();
  void run_part(Loop& loop, Part& part);
  void report(const std::string& text);

  std::string name_;
  Fatal fatal_;
  Maker make_;
  std::condition_variable changed_;
  std::string fault_;
  bool has_tried_ = false, stopping_ = false, running_ = false, tries_at_end_ = false;
  std::thread thread_;
};

template <class Kind>
class Supervised : public Supervisor {
 public:
  using Supervisor::Supervisor;

  /// From any thread: calls `action` with the part, or returns false if there is none just now.
  /// It must not wait, as frames take the same lock.
  template <class Action>
  bool with(const Action& action) const {
    const std::lock_guard lock(mutex_);
    if (part_) action(static_cast<Kind&>(*part_));
    return part_ != nullptr;
  }

  /// Has the part's own thread call `action` with it. False if there is none just now.
  bool post(std::function<void(Kind&)> action) const {
    return with([&](Kind& part) { loop_->post([action, &part] { action(part); }); });
  }
};

}  // namespace tpu::feed
