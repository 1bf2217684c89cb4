// Saves one annotated frame, once tracks and rates have settled. It prefers one with an object.
#include <cstring>

#include "app/drone-feed/base/frames.h"
#include "app/drone-feed/base/part.h"
#include "plugins/gst/meta/attachment.h"
#include "tpuinfer/file.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

// From the first result: when a frame with an object will do, and when any will.
constexpr auto kSettled = 1500ms, kLongestWait = 2500ms;

struct SnapshotSettings {
  std::string file;

  Keys keys() {
    return section(
        "", {setting::path("snapshot", file, "Save one annotated frame, as PNG or (.jpg) JPEG")},
        {{"--snapshot", "snapshot", "FILE"}});
  }
};

/// The frame to save. It outlives a failure to save it.
struct Choice {
  std::optional<Nanoseconds> first_result;
  Frame frame;
  bool shows_something = false, is_final = false;
};

Bytes encode_picture(const Frame& frame, const std::filesystem::path& path) {
  const Owned<char> ending(g_ascii_strdown(path.extension().c_str(), -1));
  const bool jpeg = g_str_equal(ending.get(), ".jpg") || g_str_equal(ending.get(), ".jpeg");
  const Owned<GstCaps> format(gst_caps_new_empty_simple(jpeg ? "image/jpeg" : "image/png"));
  const Owned<GstSample> raw(
      gst_sample_new(frame.buffer.get(), frame.caps.get(), nullptr, nullptr));
  Owned<GError> error;
  const Owned<GstSample> picture(
      gst_video_convert_sample(raw.get(), format.get(), 10 * GST_SECOND, Out(error)));
  if (!picture) fail(ErrorCode::kIo, "cannot make the picture: ", error ? error->message : "");
  const Mapped encoded(gst_sample_get_buffer(picture.get()));
  return {encoded.view().begin(), encoded.view().end()};
}

class Snapshot final : public Part {
 public:
  Snapshot(std::filesystem::path path, Choice& choice, Frames& frames)
      : path_(std::move(path)), choice_(choice) {
    if (access(std::filesystem::absolute(path_).parent_path().c_str(), W_OK) != 0) {
      fail(ErrorCode::kInvalidArgument, "cannot save a snapshot as ", path_.string(), ": ",
           std::strerror(errno));
    }
    if (choice_.is_final) save();
    drawn_ = frames.drawn.subscribe(std::bind_front(&Snapshot::take, this));
  }

  /// Settles for any frame.
  void finish() override {
    drawn_.reset();
    if (!choice_.first_result) {
      warn("there was no result, so ", path_.string(),
           choice_.frame.buffer ? " shows none" : " was not saved");
    }
    save();
  }

 private:
  void take(const Frame& frame) {
    if (choice_.is_final) return;
    if (!choice_.first_result && uptime() >= plain_frame_due_) {
      choice_.frame = frame.copy();
      plain_frame_due_ = uptime() + kLongestWait;
    }
    for (const gst::Attachment& carried : gst::attachments_of(frame.buffer.get())) {
      consider(frame, *carried.report);
    }
    if (choice_.is_final) loop_.post([this] { save(); });
  }

  void consider(const Frame& frame, const vision::Result& result) {
    const bool shows = !result.objects.empty() || !result.classes.empty() || !result.areas.empty();
    if (!choice_.first_result) choice_ = {uptime()};
    choice_.is_final = uptime() - *choice_.first_result > (shows ? kSettled : kLongestWait);
    // Earlier frames are kept in case the run ends sooner.
    if (choice_.is_final || !choice_.frame.buffer || (shows && !choice_.shows_something)) {
      choice_.frame = frame.copy();
      choice_.shows_something = shows;
    }
  }

  void save() {
    if (!choice_.frame.buffer) return;
    write_file(path_, encode_picture(choice_.frame, path_));
    choice_.frame = {};
    say("Saved ", path_.string());
  }

  Loop& loop_ = Loop::current();
  std::filesystem::path path_;
  Choice& choice_;  // take() leaves it alone once it is final
  Nanoseconds plain_frame_due_{0};
  Subscription drawn_;
};

}  // namespace

template <>
void plan_part<"snapshot">(Plan& plan, Frames& frames) {
  const std::string file = plan.declare<SnapshotSettings>().file;
  if (file.empty()) return;
  const auto open = [&, file, choice = std::make_shared<Choice>()] {
    return std::make_unique<Snapshot>(file, *choice, frames);
  };
  plan.add({.tag = "snapshot", .name = "the snapshot", .open = open});
}

}  // namespace tpu::feed
