#include "app/drone-feed/once/single_pass.h"

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/once/once_settings.h"
#include "plugins/gst/meta/attachment.h"

namespace tpu::feed {

using namespace std::chrono_literals;

SinglePass::SinglePass(Settings settings, Nanoseconds limit)
    : settings_(settings_for_one_pass(std::move(settings))),
      file_(examine_source(settings_)),
      limit_(limit),
      format_(settings_.camera.fps),
      outputs_(settings_) {
  if (!settings_.output.empty()) movie_.emplace(settings_, file_);
  annotator_.emplace(settings_, std::bind_front(&SinglePass::on_clean, this),
                     [this](Frame frame) { on_annotated(std::move(frame)); });
  annotator_->announce();
}

void SinglePass::run() {
  std::exception_ptr failure;
  try {
    const Watch ticker = watch_interval(100ms, [this] { tick(); });
    Loop::main().run();
  } catch (...) {
    failure = std::current_exception();
  }
  stop_frames();
  bar_.reset();
  close_outputs();
  if (failure) std::rethrow_exception(failure);
  const std::string& name = settings_.source.location;
  if (done_ == 0 && input_ended_) {
    fail(ErrorCode::kInvalidArgument, name, " has no picture that GStreamer can decode",
         damage_.empty() ? "" : ": ", damage_);
  }
  if (!damage_.empty()) {
    fail(ErrorCode::kIo, name, " is damaged after ", clock_text(end_), ": ", damage_);
  }
  // A file that was cut off, as by a crash, just ends.
  if (reached_end_ && end_ + 1s < file_.duration * 19 / 20) {
    warn(name, " is ", clock_text(file_.duration), " long, but its pictures end at ",
         clock_text(end_));
  }
}

void SinglePass::tick() {
  outputs_.publish({.inference = annotator_->stats()});
  if (!outputs_.have_tried()) return;
  outputs_.announce();
  if (!reader_) start_reading();
  std::unique_lock lock(mutex_);
  const auto [frames, position] = std::pair(done_, end_);
  lock.unlock();
  bar_->show(frames, position);
}

void SinglePass::start_reading() {
  const auto on_error = [this](const std::string& reason) {
    if (damage_.empty()) damage_ = reason;
    end_input();
  };
  const auto on_end = [this] {
    const std::lock_guard lock(mutex_);
    reached_end_ = !std::exchange(input_ended_, true);
    if (done_ == read_) Loop::main().quit();
  };
  bar_.emplace(limit_ > 0s ? std::min(limit_, file_.duration) : file_.duration);
  reader_.emplace("source", plan_stream(settings_.source, Payload::kUnknown).chain,
                  Pipeline::Handlers{.on_frame = [this](Frame frame) { on_read(std::move(frame)); },
                                     .on_error = on_error,
                                     .on_end = on_end});
  reader_->start();
}

void SinglePass::on_read(Frame frame) {
  format_.apply_to(frame);
  GstBuffer* const buffer = frame.buffer.get();
  const Nanoseconds duration = valid_time(GST_BUFFER_DURATION(buffer)).value_or(format_.interval());
  frame.set_time(timeline_.place(valid_time(GST_BUFFER_PTS(buffer)), format_.interval()));
  GST_BUFFER_DURATION(frame.buffer.get()) = duration.count();

  std::unique_lock lock(mutex_);
  if (!start_) {
    start_ = frame.time();
    Loop::main().post([this, video = frame.info()] { open_movie(video); });
  }
  // The annotator's queue would drop a frame if it were given more than it holds.
  const auto room = static_cast<uint64_t>(settings_.source.queue_frames);
  changed_.wait(lock, [&] { return stopping_ || (is_ready_ && read_ - done_ < room); });
  if (stopping_ || input_ended_) return;
  if (limit_ > 0s && frame.time() - *start_ >= limit_) {
    lock.unlock();
    return end_input();
  }
  ++read_;
  outputs_.telemetry().note_frame(frame.time(), frame.time() - *start_);
  lock.unlock();
  annotator_->push(std::move(frame));
}

void SinglePass::open_movie(const GstVideoInfo& video) {
  if (!reader_) return;
  if (movie_) movie_->open(video);
  const std::lock_guard lock(mutex_);
  is_ready_ = true;
  changed_.notify_all();
}

// The outputs hear of the switch only once a frame has been drawn on, which is a frame too late.
void SinglePass::on_clean(const Frame& frame) {
  outputs_.show_clean(frame);
  overlay_switch_.follow(outputs_, frame.time());
  const bool wanted = outputs_.controls().boxes;
  if (std::exchange(shows_boxes_, wanted) == wanted) return;
  annotator_->restyle("style",
                      wanted ? settings_.overlay_properties : Properties{{"style", "none"}});
}

void SinglePass::on_annotated(Frame frame) {
  for (bool has_room = false; !has_room;) {
    has_room = outputs_.have_room();
    std::unique_lock lock(mutex_);
    if (changed_.wait_for(lock, has_room ? 0ms : 2ms, [this] { return stopping_; })) return;
    is_writing_ = has_room;
  }
  const Nanoseconds end = frame.time() + Nanoseconds(GST_BUFFER_DURATION(frame.buffer.get()));
  for (const gst::Attachment& carried : gst::attachments_of(frame.buffer.get())) {
    tally_.add(*carried.report);
  }
  outputs_.push(frame.share());
  set_property(annotator_->overlay(), "banner", outputs_.status().banner);
  if (movie_) movie_->push(std::move(frame));

  const std::lock_guard lock(mutex_);
  is_writing_ = false;
  end_ = end;
  if (++done_ == read_ && input_ended_) Loop::main().quit();
  changed_.notify_all();
}

void SinglePass::end_input() {
  const std::lock_guard lock(mutex_);
  input_ended_ = true;
  if (done_ == read_) Loop::main().quit();
}

void SinglePass::stop_frames() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  reader_.reset();
  // Its thread may be waiting for the movie, whose failure only the main loop can hear of.
  while (movie_ && is_writing_ && !movie_->has_failed()) {
    g_main_context_iteration(Loop::main().context(), FALSE);
    g_usleep(1000);
  }
  annotator_.reset();
}

void SinglePass::close_outputs() {
  if (movie_ && done_ > 0 && !movie_->has_failed()) {
    movie_->finish(reached_end_ && done_ == read_ ? Nanoseconds::max() : end_);
  }
  outputs_.finish(uptime() + 24h);
  // An output that failed as it closed has left that with the main loop.
  Loop::main().quit();
  Loop::main().run();
  outputs_.check_for_losses();
  if (done_ == 0) return;
  print_progress();
  const std::vector<std::string> lines = tally_.lines();
  say("Found:", lines.empty() ? "     nothing" : "");
  for (const std::string& line : lines) say("  ", line);
}

void SinglePass::print_progress() const {
  const std::lock_guard lock(mutex_);
  say("Done:      ", done_, done_ == 1 ? " frame, " : " frames, ",
      clock_text(end_ - std::min(end_, start_.value_or(0s))), " of video, in ",
      clock_text(uptime() - began_));
}

}  // namespace tpu::feed
