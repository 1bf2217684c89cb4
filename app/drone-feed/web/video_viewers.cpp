#include "app/drone-feed/web/video_viewers.h"

#include <algorithm>

#include "app/drone-feed/web/fragments.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

constexpr auto kMostViewerDelay = 500ms;
/// A phone that comes back into range must not be kept out by its own dead connection.
constexpr auto kGivesWayAfter = 2s;
constexpr auto kFirstPictureTime = 33ms;
constexpr size_t kMostWaitingPictures = 120;

}  // namespace

VideoViewers::VideoViewers(size_t most, Frames& frames)
    : most_(most),
      waiting_(frames.encoded,
               {kMostWaitingPictures, "", [this] { loop_.post([this] { send_waiting(); }); }},
               std::bind_front(&VideoViewers::pick, this)) {}

std::optional<Frame> VideoViewers::pick(const Frame& encoded) {
  if (count_ == 0) return std::nullopt;
  has_skipped_ = (waiting_.take_drops() > 0 || has_skipped_) && !encoded.is_keyframe();
  return has_skipped_ ? std::nullopt : std::optional(encoded.share());
}

bool VideoViewers::make_room() {
  sweep();
  if (viewers_.size() < most_) return true;
  const auto slowest = std::ranges::max_element(
      viewers_, {}, [](const Viewer& viewer) { return viewer.outlet.delay(); });
  if (slowest->outlet.delay() < kGivesWayAfter) return false;
  viewers_.erase(slowest);
  return true;
}

void VideoViewers::add(Subscriber subscriber) {
  if (viewers_.empty()) last_time_.reset();
  viewers_.emplace_back(std::move(subscriber));
  count_ = viewers_.size();
}

void VideoViewers::sweep() {
  viewers_.remove_if([](const Viewer& viewer) { return !viewer.outlet.is_open(); });
  count_ = viewers_.size();
}

void VideoViewers::send_waiting() {
  while (const std::optional<Frame> picture = waiting_.take()) send(*picture);
  sweep();
}

void VideoViewers::send(const Frame& encoded) {
  const Mapped bytes(encoded.buffer.get());
  const bool is_keyframe = encoded.is_keyframe();
  if (is_keyframe) {
    std::string header = mp4_header(bytes.view(), encoded.info());
    if (!header.empty() && !(header_ && *header_ == header)) {
      header_ = std::make_shared<std::string>(std::move(header));
    }
  }
  // A picture is given the time since the one before, as the time until the next is not yet known.
  // The timeline then has no gap for a player to stop at, and keeps to the aircraft's clock.
  const Nanoseconds start = last_time_.value_or(std::max(encoded.time() - kFirstPictureTime, 0ns));
  last_time_ = std::max<Nanoseconds>(encoded.time(), start + 1ms);
  const auto fragment = std::make_shared<std::string>(
      mp4_fragment(bytes.view(), is_keyframe, ++fragments_, start, *last_time_));
  for (Viewer& viewer : viewers_) {
    const bool can_start = is_keyframe && header_ && viewer.outlet.is_drained();
    viewer.needs_keyframe =
        viewer.needs_keyframe ? !can_start : viewer.outlet.delay() > kMostViewerDelay;
    if (viewer.needs_keyframe) continue;
    if (std::exchange(viewer.header, header_) != header_) viewer.outlet.send(header_);
    viewer.outlet.send(fragment);
  }
}

}  // namespace tpu::feed
