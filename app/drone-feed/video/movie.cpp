#include "app/drone-feed/video/movie.h"

#include <fcntl.h>

#include <cstring>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/video/plans.h"
#include "plugins/vision/text.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;

fs::path checked_path(const fs::path& path) {
  const std::string ending = vision::lower_case(path.extension().string());
  if (!path.has_filename() || (fs::exists(path) && !fs::is_regular_file(path))) {
    fail(ErrorCode::kInvalidArgument, "--output needs the name of a file, and ", path.string(),
         " is a folder, a pipe or a device");
  }
  if (ending != ".mp4" && ending != ".m4v" && ending != ".mov") {
    fail(ErrorCode::kInvalidArgument, "--output writes MP4, so name the file ",
         fs::path(path).replace_extension("mp4").string());
  }
  return fs::weakly_canonical(fs::absolute(path));
}

ElementPlan waiting_inlet(const std::string& name) {
  ElementPlan queue = inlet(name, false);
  queue.properties.insert({{"block", "true"}, {"max-buffers", "4"}});
  return queue;
}

/// Every picture gets the first one's size. H.264 in 4:2:0 has no odd sizes.
Chain picture_chain(const GstVideoInfo& video, int bitrate_kbps) {
  ElementPlan x264{"x264enc", {{"speed-preset", "veryfast"}, {"option-string", "bframes=0"}}};
  if (bitrate_kbps) {
    x264.properties["bitrate"] = concat(bitrate_kbps);
  } else {
    x264.properties.insert({{"pass", "qual"}, {"quantizer", "20"}, {"vbv-buf-capacity", "0"}});
  }
  return {waiting_inlet("movie"),
          {"videocrop", {{"right", concat(video.width % 2)}, {"bottom", concat(video.height % 2)}}},
          {"videoconvert", {{"dither", "none"}}},
          {"videoscale"},
          caps_filter(concat(limited_range_i420(video), ",width=", video.width & ~1,
                             ",height=", video.height & ~1, ",pixel-aspect-ratio=", video.par_n,
                             '/', video.par_d)),
          x264,
          caps_filter("video/x-h264,profile=high")};
}

/// AAC is the one kind that every phone plays from an MP4.
Chain sound_chain(const VideoFile& file) {
  const bool copies = file.sound == Sound::kAac;
  Chain chain = {{"uridecodebin",
                  {{"uri", file.uri},
                   {"caps", copies ? "audio/mpeg" : "audio/x-raw"},
                   {"expose-all-streams", "false"}}}};
  if (!copies) {
    chain.insert(chain.end(), {{"audioconvert"},
                               {"audioresample"},
                               {"audiorate", {{"skip-to-first", "true"}}},
                               caps_filter("audio/x-raw,rate={48000,44100},channels=[1,2]"),
                               {"avenc_aac"}});
  }
  chain.insert(chain.end(), {{"aacparse"}, caps_filter("audio/mpeg,stream-format=raw"), tap()});
  return chain;
}

/// What an encoder puts before the start of its sound has no time.
bool is_run_up(const Frame& sound) { return !GST_BUFFER_PTS_IS_VALID(sound.buffer.get()); }

/// The muxer writes a broken file if it is promised a track and gets nothing for it.
bool has_readable_sound(const VideoFile& file) {
  if (file.sound == Sound::kNone) return false;
  const bool heard = gives_frame("the sound", sound_chain(file), std::not_fn(is_run_up));
  if (!heard) warn("the sound cannot be decoded, so it is left out");
  return heard;
}

}  // namespace

Movie::Draft::Draft(const fs::path& beside)
    : path(beside.parent_path() / "drone-feed-XXXXXX.part") {
  if (Descriptor(g_mkstemp_full(path.data(), O_WRONLY | O_CLOEXEC, 0666))) return;
  fail(ErrorCode::kIo, "cannot write ", beside.string(), ": ", std::strerror(errno));
}

Movie::Movie(std::string name, VideoFile original, int bitrate_kbps)
    : name_(std::move(name)),
      path_(checked_path(name_)),
      original_(std::move(original)),
      bitrate_kbps_(bitrate_kbps),
      draft_(path_),
      samples_(path_) {}

void Movie::open(const GstVideoInfo& video) {
  Chain chain = picture_chain(video, bitrate_kbps_);
  chain.push_back({"mp4mux", {{"faststart", "true"}, {"faststart-file", samples_.path}}});
  chain.push_back({"filesink", {{"location", draft_.path}, {"async", "false"}}});
  Pipeline::Handlers handlers{.on_error = [this](const std::string& text) { on_failure(text); },
                              .on_end =
                                  [this] {
                                    is_whole_ = true;
                                    Loop::main().quit();
                                  }};
  writer_ = std::make_unique<Pipeline>("the video", chain, std::move(handlers));
  if (has_readable_sound(original_)) add_sound();
  writer_->start();
  if (sound_reader_) sound_reader_->start();
}

// The sound has a reader of its own, which the muxer paces. However the file interleaves its
// tracks, neither can then hold up the other.
void Movie::add_sound() {
  GstElement* muxer = writer_->find("mp4mux");
  GstElement* inlet = build({waiting_inlet("sound")}, GST_BIN(GST_ELEMENT_PARENT(muxer))).front();
  sound_inlet_.reset(GST_ELEMENT(gst_object_ref(inlet)));
  gst_element_link_pads(inlet, "src", muxer, "audio_%u");
  const auto end = [inlet] { gst_app_src_end_of_stream(GST_APP_SRC(inlet)); };
  const auto give_up = [end](const std::string& reason) {
    warn("the sound is damaged, and ends early: ", reason);
    end();
  };
  sound_reader_ = std::make_unique<Pipeline>(
      "the sound", sound_chain(original_),
      Pipeline::Handlers{.on_frame = [this](Frame frame) { take_sound(std::move(frame)); },
                         .on_error = give_up,
                         .on_end = end});
}

void Movie::take_sound(Frame frame) {
  if (is_run_up(frame)) return;
  if (!std::exchange(sound_has_begun_, true) || frame.time() < sound_end_.load()) {
    return push_frame(sound_inlet_.get(), std::move(frame));
  }
  gst_app_src_end_of_stream(GST_APP_SRC(sound_inlet_.get()));
}

void Movie::on_failure(const std::string& reason) {
  has_failed_ = true;
  writer_->stop();  // which lets go of whoever waits in push()
  fail(ErrorCode::kIo, "cannot write ", name_, ": ", reason);
}

void Movie::finish(Nanoseconds end) {
  sound_end_ = end;
  gst_app_src_end_of_stream(GST_APP_SRC(writer_->find("appsrc")));
  while (!is_whole_) Loop::main().run();
  writer_->stop();
  fs::rename(draft_.path, path_);
  say("Saved ", name_);
}

}  // namespace tpu::feed
