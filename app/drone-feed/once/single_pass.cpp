#include <condition_variable>
#include <csignal>
#include <optional>

#include "app/drone-feed/commands.h"
#include "app/drone-feed/once/progress_bar.h"
#include "app/drone-feed/once/reel.h"
#include "app/drone-feed/once/tally.h"
#include "app/drone-feed/video/encodable_format.h"
#include "app/drone-feed/video/movie.h"
#include "app/drone-feed/video/plans.h"
#include "app/drone-feed/video/timeline.h"
#include "plugins/gst/meta/attachment.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

/// Files' own counts and lengths are often missing, so it decodes the first frames.
bool is_too_short_to_track(const SourceSettings& source) {
  // At the usual threshold, a sighting takes five views of an object that is being tracked.
  constexpr int kEnoughFrames = 6;
  int frames = 0;
  return !gives_frame("source", plan_stream(source, Payload::kUnknown).chain,
                      [&](const Frame& /*frame*/) { return ++frames == kEnoughFrames; });
}

/// The program under --once. Unlike in a Feed, each stage waits for the next, so that every frame
/// of the file reaches every output, with the time that it has in the file.
class SinglePass {
 public:
  /// Throws Error.
  SinglePass(Program& program, const CommandLine& line, const Settings& settings)
      : program_(program),
        settings_(settings),
        reel_((settings.is_of_recording ? open_recording : open_video)(settings, program)),
        limit_(from_seconds(line.duration_seconds)),
        format_(video_.camera.fps) {
    Facts known;
    known.filmed_at = file_.filmed_at;
    if (!settings.is_of_recording)
      known.is_still = std::bind_front(is_too_short_to_track, video_.source);
    const Plan plan = program.plan(settings, known);
    const bool has_bitrate = settings.given.contains("encoder.bitrate_kbps");
    if (!line.output.empty())
      movie_.emplace(line.output, file_, has_bitrate ? video_.encoder.bitrate_kbps : 0);
    program.frames.clean.patience = program.frames.drawn.patience = patience_.get_token();
    program.crew.hire(plan);
  }

  ~SinglePass() { stop_frames(); }

  /// Runs the main loop until the video ends or something else quits it, and closes the outputs.
  /// What was done before a failure is kept, and the failure is then thrown.
  void run() {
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
    const std::string& name = video_.source.location;
    if (done_ == 0 && input_ended_) {
      fail(ErrorCode::kInvalidArgument, name, " has no picture that GStreamer can decode",
           damage_.empty() ? "" : ": ", damage_);
    }
    if (!damage_.empty()) {
      fail(ErrorCode::kIo, name, " is damaged after ", clock_text(end_), ": ", damage_);
    }
    // A file that was cut off, as by a crash, just ends.
    if (reached_end_ && !settings_.is_of_recording && end_ + 1s < file_.duration * 19 / 20) {
      warn(name, " is ", clock_text(file_.duration), " long, but its pictures end at ",
           clock_text(end_));
    }
  }

  void print_progress() const {
    const std::lock_guard lock(mutex_);
    say("Done:      ", done_, done_ == 1 ? " frame, " : " frames, ",
        clock_text(end_ - std::min(end_, start_.value_or(0s))), " of video, in ",
        clock_text(uptime() - began_));
  }

 private:
  void tick() {
    for (const Stage stage : {Stage::kAnnotator, Stage::kEncoder, Stage::kOutput}) {
      if (!program_.crew.has_tried(stage)) return;
    }
    program_.crew.announce();
    if (!reader_) start_reading();
    std::unique_lock lock(mutex_);
    const auto [frames, position] = std::pair(done_, end_);
    lock.unlock();
    bar_->show(frames, position);
  }

  void start_reading() {
    // It comes after the outputs, so a frame that is done has reached them all.
    drawn_ = program_.frames.drawn.subscribe(std::bind_front(&SinglePass::on_drawn, this));
    bar_.emplace(limit_ > 0s ? std::min(limit_, file_.duration) : file_.duration);
    read_file();
  }

  void read_file() {
    Chain chain = reel_->chain();
    add_scaled_scan(chain, video_.camera);
    reader_.emplace(
        "source", chain,
        Pipeline::Handlers{.on_frame = [this](Frame frame) { on_read(std::move(frame)); },
                           .on_error = [this](const std::string& reason) { on_file_end(reason); },
                           .on_end = [this] { on_file_end(""); }});
    reel_->connect(*reader_);
    reader_->start();
  }

  void on_file_end(const std::string& reason) {
    if (damage_.empty()) damage_ = reason;
    if (!stop_reader()) return;
    if (reel_->advance(damage_)) return read_file();
    reached_end_ = damage_.empty();
    end_input();
  }

  /// False if the input had ended already.
  bool stop_reader() {
    std::unique_lock lock(mutex_);
    if (input_ended_) return false;
    // After a failure, its thread may still be waiting for room.
    is_between_files_ = true;
    changed_.notify_all();
    lock.unlock();
    reader_->stop();
    lock.lock();
    is_between_files_ = false;
    return true;
  }

  void on_read(Frame frame) {
    format_.apply_to(frame);
    GstBuffer* const buffer = frame.buffer.get();
    const Nanoseconds duration =
        valid_time(GST_BUFFER_DURATION(buffer)).value_or(format_.interval());
    const Frames::Timing timing =
        reel_->place(valid_time(GST_BUFFER_PTS(buffer)), format_.interval());
    frame.set_time(timing.time);
    GST_BUFFER_DURATION(frame.buffer.get()) = duration.count();

    std::unique_lock lock(mutex_);
    if (!start_) {
      start_ = frame.time();
      Loop::main().post([this, video = frame.info()] { open_movie(video); });
    }
    // The annotator's queue would drop a frame if it were given more than it holds.
    const auto room = static_cast<uint64_t>(video_.source.queue_frames);
    changed_.wait(lock, [&] {
      return stopping_ || is_between_files_ || (is_ready_ && read_ - done_ < room);
    });
    if (stopping_ || is_between_files_ || input_ended_) return;
    if (limit_ > 0s && frame.time() - *start_ >= limit_) {
      lock.unlock();
      return end_input();
    }
    ++read_;
    lock.unlock();
    program_.frames.timing.send(timing);
    program_.capture.send(std::move(frame));
  }

  void open_movie(const GstVideoInfo& video) {
    if (!reader_) return;
    if (movie_) movie_->open(video);
    const std::lock_guard lock(mutex_);
    is_ready_ = true;
    changed_.notify_all();
  }

  void on_drawn(const Frame& frame) {
    if (patience_.stop_requested()) return;
    const Nanoseconds end = frame.time() + Nanoseconds(GST_BUFFER_DURATION(frame.buffer.get()));
    for (const gst::Attachment& carried : gst::attachments_of(frame.buffer.get())) {
      tally_.add(*carried.report);
    }
    program_.reports.send(program_.crew.status());
    if (movie_) movie_->push(frame.share());

    const std::lock_guard lock(mutex_);
    end_ = end;
    if (++done_ == read_ && input_ended_) Loop::main().quit();
    changed_.notify_all();
  }

  void end_input() {
    const std::lock_guard lock(mutex_);
    input_ended_ = true;
    if (done_ == read_) Loop::main().quit();
  }

  void stop_frames() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    changed_.notify_all();
    // The frames on their way reach every output, unless one has stalled.
    changed_.wait_for(lock, 500ms, [this] { return done_ == read_ || patience_.stop_requested(); });
    lock.unlock();
    patience_.request_stop();
    reader_.reset();
    // Its thread may be waiting for the movie, whose failure only the main loop can hear of.
    while (!program_.crew.stop(Stage::kAnnotator, uptime() + 10ms)) {
      g_main_context_iteration(Loop::main().context(), FALSE);
    }
  }

  void close_outputs() {
    if (movie_ && done_ > 0 && !movie_->has_failed()) {
      movie_->finish(reached_end_ && done_ == read_ ? Nanoseconds::max() : end_);
    }
    program_.crew.finish(uptime() + 24h);
    // An output that failed as it closed has left that with the main loop.
    Loop::main().quit();
    Loop::main().run();
    program_.check_for_losses(settings_);
    if (done_ == 0) return;
    print_progress();
    const std::vector<std::string> lines = tally_.lines();
    say("Found:", lines.empty() ? "     nothing" : "");
    for (const std::string& line : lines) say("  ", line);
  }

  Program& program_;
  const Settings settings_;
  const VideoSettings video_ = VideoSettings::of(settings_);
  const std::unique_ptr<Reel> reel_;
  const VideoFile& file_ = reel_->file();
  const Nanoseconds limit_, began_ = uptime();  // a limit of zero is all of the video
  std::string damage_;                          // why the file could not be read to its end
  bool reached_end_ = false;

  EncodableFormat format_;  // the reader's thread's

  mutable std::mutex mutex_;  // covers the rest of this group
  std::condition_variable changed_;
  uint64_t read_ = 0, done_ = 0;  // frames
  std::optional<Nanoseconds> start_;
  Nanoseconds end_{0};  // of the last frame that is done
  bool is_ready_ = false, is_between_files_ = false, input_ended_ = false, stopping_ = false;

  std::stop_source patience_;  // of the parts' inboxes
  Tally tally_;                // the annotator's thread's
  std::optional<Movie> movie_;
  Subscription drawn_;
  std::optional<Pipeline> reader_;
  std::optional<ProgressBar> bar_;
};

}  // namespace

int pass_once(Program& program, const CommandLine& line, const Settings& settings) {
  int status = 0;
  std::optional<SinglePass> pass;
  const bool under_nohup = std::signal(SIGHUP, SIG_IGN) == SIG_IGN;
  const auto stop = [&status](int number) {
    status = 128 + number;
    Loop::main().quit();
  };
  const Watch signals[] = {watch_signal(SIGINT, [&] { stop(SIGINT); }),
                           watch_signal(SIGTERM, [&] { stop(SIGTERM); }),
                           under_nohup ? Watch() : watch_signal(SIGHUP, [&] { stop(SIGHUP); }),
                           watch_signal(SIGUSR1, [&] { pass->print_progress(); })};
  start_gstreamer();
  Settings own = settings;
  own.is_of_recording = is_recording(settings.get<SourceSettings>().location);
  pass.emplace(program, line, own).run();
  return status;
}

}  // namespace tpu::feed
