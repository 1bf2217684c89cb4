#include "app/drone-feed/outputs/snapshot.h"

#include <cstring>

#include "app/drone-feed/base/log.h"
#include "tpuinfer/file.h"

namespace tpu::feed {

using namespace std::chrono_literals;

// From the first result: when a frame with an object will do, and when any will.
constexpr auto kSettled = 1500ms, kLongestWait = 2500ms;

Snapshot::Snapshot(std::filesystem::path path) : path_(std::move(path)) {
  if (access(std::filesystem::absolute(path_).parent_path().c_str(), W_OK) != 0) {
    fail(ErrorCode::kIo, "cannot save a snapshot as ", path_.string(), ": ", std::strerror(errno));
  }
}

void Snapshot::note_result(std::string_view json) {
  const bool first = !first_result_;
  if (first) first_result_ = uptime();
  const bool shows_something = json.find("\"label\"") != std::string_view::npos;
  const std::lock_guard lock(mutex_);
  if (settled_) return;
  last_wanted_ =
      last_wanted_ || uptime() - *first_result_ > (shows_something ? kSettled : kLongestWait);
  // Earlier frames are kept in case the run ends sooner.
  const bool first_object = shows_something && !std::exchange(seen_object_, true);
  wanted_ = wanted_ || first || first_object || last_wanted_;
}

void Snapshot::offer(const Frame& frame) {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(wanted_, false)) return;
  frame_ = frame.copy();
  settled_ = last_wanted_;
}

void Snapshot::tick() {
  std::unique_lock lock(mutex_);
  if (!settled_ || saved_) return;
  lock.unlock();
  save();
}

void Snapshot::finish() {
  if (saved_) return;
  if (!frame_.buffer) return warn("there was no result, so ", path_.string(), " was not saved");
  save();
}

void Snapshot::save() {
  saved_ = true;
  const Owned<char> ending(g_ascii_strdown(path_.extension().c_str(), -1));
  const bool jpeg = g_str_equal(ending.get(), ".jpg") || g_str_equal(ending.get(), ".jpeg");
  const Owned<GstCaps> format(gst_caps_new_empty_simple(jpeg ? "image/jpeg" : "image/png"));
  const Owned<GstSample> raw(
      gst_sample_new(frame_.buffer.get(), frame_.caps.get(), nullptr, nullptr));
  frame_ = {};
  Owned<GError> error;
  const Owned<GstSample> picture(
      gst_video_convert_sample(raw.get(), format.get(), 10 * GST_SECOND, Out(error)));
  if (!picture) fail(ErrorCode::kIo, "cannot make the snapshot: ", error ? error->message : "");
  GstBuffer* encoded = gst_sample_get_buffer(picture.get());
  Bytes bytes(gst_buffer_get_size(encoded));
  gst_buffer_extract(encoded, 0, bytes.data(), bytes.size());
  write_file(path_, bytes);
  say("Saved ", path_.string());
}

}  // namespace tpu::feed
