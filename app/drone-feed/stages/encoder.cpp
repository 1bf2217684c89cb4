#include "app/drone-feed/stages/encoder.h"

#include "app/drone-feed/base/log.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

constexpr auto kHardwareDeadline = 1500ms;

bool is_dmabuf(const Frame& frame) {
  return gst_memory_is_type(gst_buffer_peek_memory(frame.buffer.get(), 0), "dmabuf");
}

}  // namespace

Encoder::Encoder(const Settings& settings, FrameHandler on_frame)
    : on_frame_(std::move(on_frame)),
      settings_(settings),
      best_(best_recipe(settings.encoder, Machine::probe().has_element("v4l2h264enc"))),
      recipe_(best_) {
  if (settings.encoder.kind == "v4l2" && best_ == Recipe::kSoftware) {
    warn("this machine has no v4l2h264enc, so x264 encodes on the CPU");
  }
}

void Encoder::push(Frame frame) {
  const std::lock_guard lock(mutex_);
  const bool importable = is_dmabuf(frame);
  while (!pipeline_ || importable != importable_ ||
         !gst_caps_is_equal(frame.caps.get(), format_.get())) {
    rebuild(frame, importable);
  }
  if (keyframe_wanted_.exchange(false)) {
    gst_element_send_event(
        pipeline_->find(plan_bitrate(settings_.encoder, recipe_).factory),
        gst_video_event_new_upstream_force_key_unit(GST_CLOCK_TIME_NONE, TRUE, 0));
  }
  if (unanswered_++ == 0) waiting_since_ = uptime();
  pipeline_->push(std::move(frame));
}

void Encoder::rebuild(const Frame& frame, bool importable) {
  if (pipeline_) pipeline_->drain();
  pipeline_.reset();
  format_.reset(gst_caps_ref(frame.caps.get()));
  importable_ = importable;
  recipe_ = importable ? best_ : std::max(best_, Recipe::kHardwareCopy);
  has_worked_ = false;
  unanswered_ = 0;
  Pipeline::Handlers handlers{
      .on_frame = [this, recipe = recipe_](Frame encoded) { take(std::move(encoded), recipe); },
      .on_error =
          [this, generation = ++generation_](const std::string& reason) {
            const std::lock_guard lock(mutex_);
            if (generation == generation_ && pipeline_) on_failure(reason);
          }};
  try {
    pipeline_ = std::make_unique<Pipeline>(
        "encoder", plan_encoder(settings_, recipe_, frame.info()), std::move(handlers));
    pipeline_->start();
  } catch (const Error& error) {
    on_failure(error.what());
  }
}

void Encoder::on_failure(const std::string& reason) {
  pipeline_.reset();
  if (has_worked_) return warn("the encoder failed, and starts again: ", reason);
  if (recipe_ == Recipe::kSoftware) fail(ErrorCode::kUnsupported, "cannot encode: ", reason);
  best_ = static_cast<Recipe>(static_cast<int>(recipe_) + 1);
  warn(to_string(recipe_), " failed: ", reason, ". Trying ", to_string(best_));
}

void Encoder::take(Frame frame, Recipe recipe) {
  has_worked_ = true;
  unanswered_ = 0;
  // The hardware has few buffers, and would stop if a slow output held them.
  on_frame_(recipe == Recipe::kSoftware ? std::move(frame) : frame.copy());
}

void Encoder::set_bitrate(int kbps) {
  const std::lock_guard lock(mutex_);
  settings_.encoder.bitrate_kbps = kbps;
  if (!pipeline_) return;
  const ElementPlan change = plan_bitrate(settings_.encoder, recipe_);
  for (const auto& [name, value] : change.properties) {
    set_property(pipeline_->find(change.factory), name, value);
  }
}

void Encoder::tick() {
  const std::lock_guard lock(mutex_);
  if (pipeline_ && recipe_ != Recipe::kSoftware && unanswered_ > 1 &&
      uptime() - waiting_since_.load() > kHardwareDeadline) {
    on_failure("it takes frames and gives nothing back");
  }
}

void Encoder::stop() {
  const std::lock_guard lock(mutex_);
  if (pipeline_) pipeline_->drain();
  pipeline_.reset();
}

Recipe Encoder::recipe() const {
  const std::lock_guard lock(mutex_);
  return recipe_;
}

}  // namespace tpu::feed
