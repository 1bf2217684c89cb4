#pragma once

#include <list>
#include <optional>

#include "app/drone-feed/base/frames.h"
#include "app/drone-feed/web/outlet.h"

namespace tpu::feed {

/// The browsers that watch. A picture is wrapped once for all of them. Each starts at a keyframe,
/// and skips to a later one if it falls behind.
class VideoViewers {
 public:
  VideoViewers(size_t most, Frames& frames);

  /// For any thread.
  size_t count() const { return count_; }

  /// False if every place is taken by a viewer that keeps up.
  bool make_room();
  void add(Subscriber subscriber);
  /// Forgets those that have gone.
  void sweep();

 private:
  struct Viewer {
    explicit Viewer(Subscriber subscriber) : outlet(std::move(subscriber)) {}

    Outlet outlet;
    Outlet::Bytes header;  // the last that it was sent
    bool needs_keyframe = true;
  };

  std::optional<Frame> pick(const Frame& encoded);
  void send_waiting();
  void send(const Frame& encoded);

  Loop& loop_ = Loop::current();
  const size_t most_;
  std::list<Viewer> viewers_;
  std::atomic<size_t> count_ = 0;
  Outlet::Bytes header_;
  uint32_t fragments_ = 0;
  std::optional<Nanoseconds> last_time_;
  bool has_skipped_ = false;  // the encoder's thread's
  Inbox<Frame> waiting_;
};

}  // namespace tpu::feed
