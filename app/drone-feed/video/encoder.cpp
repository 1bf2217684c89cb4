#include "app/drone-feed/video/encoder.h"

#include <algorithm>
#include <tuple>

#include "app/drone-feed/base/log.h"

namespace tpu::feed {
namespace {

constexpr std::chrono::milliseconds kCheckInterval(250);
constexpr Nanoseconds kLongestPause = std::chrono::minutes(5);

Recipe after(Recipe recipe) { return static_cast<Recipe>(static_cast<int>(recipe) + 1); }

}  // namespace

/// One recipe at work on frames of one format.
class Encoding {
 public:
  /// Starts for frames like `sample`, or throws Error.
  Encoding(const VideoSettings& settings, Recipe recipe, const Frame& sample,
           DmaPool::Allocate allocate, Pipeline::Handlers handlers)
      : recipe_(recipe),
        video_(sample.info()),
        format_(gst_caps_ref(sample.caps.get())),
        pool_(video_, std::move(allocate)),
        pipeline_("encoder", plan_encoder(settings, recipe, video_),
                  noting_answers(std::move(handlers))) {
    pipeline_.start();
  }

  Recipe recipe() const { return recipe_; }
  bool has_worked() const { return has_worked_; }

  /// For how long frames have gone in with nothing coming out.
  // An encoder may keep its last frame until another comes.
  Nanoseconds silence() const {
    return unanswered_ > 1 ? uptime() - waiting_since_.load() : Nanoseconds(0);
  }

  Pipeline& pipeline() { return pipeline_; }

  /// Does not wait. False if the frame needs another Encoding.
  bool push(const Frame& frame) {
    if (!has_format(frame.caps.get())) return false;
    const bool misplaced =
        recipe_ == Recipe::kHardwareImport && !is_plain_dma_buffer(frame, video_);
    Owned<GstBuffer> buffer = misplaced ? pool_.copy(frame) : frame.share().buffer;
    if (!buffer) return false;
    if (unanswered_ == 0) waiting_since_ = uptime();
    ++unanswered_;
    pipeline_.push({std::move(buffer), Owned<GstCaps>(gst_caps_ref(format_.get()))});
    return true;
  }

 private:
  // The caps of the "no signal" picture have other fields than the camera's, for the same format.
  bool has_format(GstCaps* caps) {
    if (caps == accepted_.get()) return true;
    GstVideoInfo other;
    const auto shape = [](const GstVideoInfo& video) {
      return std::tuple(video.finfo, video.width, video.height, video.par_n, video.par_d,
                        video.fps_n, video.fps_d, video.colorimetry.matrix,
                        video.colorimetry.range);
    };
    if (!gst_video_info_from_caps(&other, caps) || shape(other) != shape(video_)) return false;
    accepted_.reset(gst_caps_ref(caps));
    return true;
  }

  Pipeline::Handlers noting_answers(Pipeline::Handlers handlers) {
    handlers.on_frame = [this, deliver = std::move(handlers.on_frame)](Frame frame) {
      has_worked_ = true;
      unanswered_ = 0;
      // The hardware has few buffers, and would stop if a slow output held them.
      deliver(recipe_ == Recipe::kSoftware ? std::move(frame) : frame.copy());
    };
    return handlers;
  }

  const Recipe recipe_;
  const GstVideoInfo video_;
  const Owned<GstCaps> format_;
  Owned<GstCaps> accepted_;  // the last caps that were found to mean the same
  DmaPool pool_;
  std::atomic<bool> has_worked_ = false;
  std::atomic<int> unanswered_ = 0;  // frames pushed since the last came out
  std::atomic<Nanoseconds> waiting_since_{};
  Pipeline pipeline_;
};

Encoder::Encoder(const VideoSettings& settings, Frames& frames, EncoderLimits limits,
                 DmaPool::Allocate allocate)
    : settings_(settings),
      frames_(frames),
      limits_(limits),
      allocate_(std::move(allocate)),
      best_(best_recipe(settings.encoder, Machine::probe().has_element("v4l2h264enc"))),
      allowed_(best_),
      recipe_(best_),
      pause_(limits.first_pause),
      next_trial_(best_) {
  // The machine at home is expected to lack the aircraft's hardware.
  if (settings.encoder.kind == "v4l2" && best_ == Recipe::kSoftware &&
      settings.mode != Mode::kSinglePass) {
    warn("this machine has no v4l2h264enc, so x264 encodes on the CPU");
  }
  if (best_ != Recipe::kSoftware) ticker_ = watch_interval(kCheckInterval, [this] { tick(); });
  frames.is_encoding = true;
  drawn_ = frames.drawn.subscribe(std::bind_front(&Encoder::push, this));
}

Encoder::~Encoder() { frames_.is_encoding = false; }

void Encoder::push(const Frame& frame) {
  const std::lock_guard lock(mutex_);
  if (discarding_) return;
  if (std::exchange(sample_wanted_, false)) sample_ = frame.share();
  if (encoding_ && waiting_.empty()) {
    if (frames_.wants_keyframe.exchange(false)) {
      gst_element_send_event(
          encoding_->pipeline().find(encoder_factory(encoding_->recipe())),
          gst_video_event_new_upstream_force_key_unit(GST_CLOCK_TIME_NONE, TRUE, 0));
    }
    if (encoding_->push(frame)) return;
  }
  if (waiting_.empty()) loop_.post([this] { encode_waiting(); });
  if (std::ssize(waiting_) >= settings_.source.queue_frames) waiting_.pop_front();
  waiting_.push_back(frame.share());
}

// A camera's frames are likely to follow a "no signal" picture, so that is imported too.
Recipe Encoder::best_for(const Frame& frame) const {
  if (best_ != Recipe::kHardwareImport) return best_;
  const GstVideoInfo video = frame.info();
  const bool like_ribbon = settings_.source.kind() == SourceKind::kCamera &&
                           GST_VIDEO_INFO_FORMAT(&video) == GST_VIDEO_FORMAT_NV12;
  if (!has_importable_rows(video)) return Recipe::kHardwareCopy;
  const bool importable =
      is_plain_dma_buffer(frame, video) || (like_ribbon && DmaPool(video, allocate_).copy(frame));
  return importable ? best_ : Recipe::kHardwareCopy;
}

void Encoder::encode_waiting() {
  while (true) {
    std::unique_lock lock(mutex_);
    while (encoding_ && !waiting_.empty() && encoding_->push(waiting_.front())) {
      waiting_.pop_front();
    }
    if (waiting_.empty()) return;
    const Frame sample = waiting_.front().share();
    lock.unlock();
    if (const auto outdated = withdraw()) outdated->pipeline().drain();
    start(sample);
  }
}

void Encoder::start(const Frame& sample) {
  trial_.reset();
  const Recipe recipe = std::max(allowed_, best_for(sample));
  const auto send = [this](const Frame& encoded) {
    frames_.encoded.send(encoded);
    ++frames_.delivered;
  };
  try {
    auto started = std::make_unique<Encoding>(
        settings_, recipe, sample, allocate_,
        Pipeline::Handlers{.on_frame = send,
                           .on_error = [this](const std::string& text) { on_failure(text); }});
    const std::lock_guard lock(mutex_);
    recipe_ = recipe;
    encoding_ = std::move(started);
  } catch (const Error& error) {
    give_up(recipe, error.what());
  }
}

std::unique_ptr<Encoding> Encoder::withdraw() {
  const std::lock_guard lock(mutex_);
  return std::move(encoding_);
}

void Encoder::on_failure(const std::string& reason) {
  std::unique_ptr<Encoding> failed = withdraw();
  if (failed->has_worked()) {
    warn("the encoder failed, and starts again: ", reason);
  } else {
    give_up(failed->recipe(), reason);
  }
  // Hardware that hangs is slow to stop, and already holds as many buffers as a camera can spare.
  discarding_ = true;
  failed.reset();
  discarding_ = false;
  trial_due_ = uptime() + pause_;
}

void Encoder::give_up(Recipe recipe, const std::string& reason) {
  if (recipe == Recipe::kSoftware) fail(ErrorCode::kUnsupported, "cannot encode: ", reason);
  allowed_ = after(recipe);
  trial_due_ = uptime() + pause_;
  warn(to_string(recipe), " failed: ", reason, ". Trying ", to_string(allowed_));
}

Frame Encoder::take_sample(bool another) {
  const std::lock_guard lock(mutex_);
  sample_wanted_ = another && !sample_.buffer;
  return std::move(sample_);
}

void Encoder::tick() {
  const bool trial_is_due = recipe_ != best_ && !trial_ && uptime() >= trial_due_;
  const Frame sample = take_sample(trial_is_due);
  if (!encoding_) return;
  const Nanoseconds limit = encoding_->has_worked() ? limits_.stall : limits_.start;
  if (recipe_ != Recipe::kSoftware && encoding_->silence() > limit) {
    return on_failure("it takes frames and gives nothing back");
  }
  if (trial_ && trial_->has_worked()) return adopt_trial();
  if (trial_ && uptime() >= trial_due_) return end_trial();
  if (trial_is_due && sample.buffer && encoding_->has_worked()) start_trial(sample);
}

void Encoder::start_trial(const Frame& sample) {
  const Recipe recipe = std::max(next_trial_, best_for(sample));
  if (recipe >= recipe_) {
    next_trial_ = best_;
    trial_due_ = uptime() + limits_.first_pause;
    return;
  }
  next_trial_ = after(recipe);
  trial_due_ = uptime() + limits_.start;
  try {
    trial_ = std::make_unique<Encoding>(
        settings_, recipe, sample, allocate_,
        Pipeline::Handlers{.on_frame = [](const Frame&) {},
                           .on_error = [this](const std::string&) { end_trial(); }});
    trial_->push(sample);
    gst_app_src_end_of_stream(GST_APP_SRC(trial_->pipeline().find("appsrc")));
  } catch (const Error&) {
    end_trial();
  }
}

void Encoder::end_trial() {
  trial_.reset();
  trial_due_ = uptime();
  if (next_trial_ < recipe_) return;
  next_trial_ = best_;
  pause_ = std::min(2 * pause_, kLongestPause);
  trial_due_ += pause_;
}

void Encoder::adopt_trial() {
  allowed_ = trial_->recipe();
  recipe_ = allowed_;
  end_trial();
  say("The encoder is back to ", to_string(allowed_));
  withdraw()->pipeline().drain();
}

bool Encoder::adopt(const Settings& settings) {
  settings_.encoder = settings.get<EncoderSettings>();
  if (!encoding_) return true;
  const ElementPlan change = plan_bitrate(settings_.encoder, encoding_->recipe());
  for (const auto& [name, value] : change.properties) {
    set_property(encoding_->pipeline().find(change.factory), name, value);
  }
  return true;
}

void Encoder::finish() {
  drawn_.reset();
  encode_waiting();
  if (const auto last = withdraw()) last->pipeline().drain();
}

template <>
void plan_part<"encoder">(Plan& plan, Frames& frames) {
  plan.declare<EncoderSettings>();
  const auto video = VideoSettings::of(plan.settings);
  plan.facts.bitrate_kbps = video.encoder.bitrate_kbps;
  if (!plan.facts.needs_encoder) return;
  plan.add({.tag = "encoder",
            .name = "the encoder",
            .alarm = "NO ENCODER",
            .stage = Stage::kEncoder,
            .open = [&, video] { return std::make_unique<Encoder>(video, frames); }});
}

}  // namespace tpu::feed
