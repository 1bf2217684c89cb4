#include "app/drone-feed/video/source.h"

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/video/dma_frames.h"
#include "app/drone-feed/video/plans.h"
#include "app/drone-feed/video/video_file.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

constexpr auto kTick = 500ms, kRetryPause = 1000ms;
constexpr auto kOpeningAllowance = 8s;  // a camera's start-up, or the wait for a keyframe

// rtspsrc would hold two seconds of video.
void tune_network_source(GstElement* /*decoder*/, GstElement* source, gpointer /*unused*/) {
  if (std::string_view(G_OBJECT_TYPE_NAME(source)) == "GstRTSPSrc") {
    g_object_set(source, "latency", 50U, nullptr);
  }
}

// A decoder that works on several frames at once gives each of them out that much later.
void tune_decoder(GstBin* /*top*/, GstBin* /*bin*/, GstElement* element, gpointer /*unused*/) {
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), "thread-type")) {
    gst_util_set_object_arg(G_OBJECT(element), "thread-type", "slice");
  }
}

std::string in_words(const SourceSettings& source) {
  if (source.kind() == SourceKind::kDemo) return "the demo flight, which is not real";
  if (source.kind() == SourceKind::kCamera) return "the camera";
  if (source.kind() == SourceKind::kUrl) return redact(source.location);
  const std::filesystem::path path = source.location;
  return (path.has_filename() ? path : path.parent_path()).filename();
}

}  // namespace

void Source::check(const VideoSettings& settings) {
  const SourcePlan plan = plan_source(settings, Machine::probe());
  if (!plan.obstacle.empty()) fail(ErrorCode::kNotFound, plan.obstacle);
}

Source::Source(const VideoSettings& settings, Capture& capture, Frames& frames)
    : settings_(settings),
      kind_(settings.source.is_session_description() ? SourceKind::kUrl : settings.source.kind()),
      capture_(capture),
      pictures_(frames),
      ticker_(watch_interval(kTick, [this] { tick(); })) {
  if (kind_ == SourceKind::kFile) recognise_without_ffmpeg(settings_.source.location);
  loop_.post([this] { tick(); });
}

Source::~Source() { close(); }

void Source::describe(Status& status) const {
  status.has_signal = !is_lost();
  status.is_stuck = is_lost() && camera_present_ && frames_ > 0;
  const std::lock_guard lock(mutex_);
  if (failed_) status.faults.push_back({.text = fault_});
}

void Source::announce() const {
  const auto video = pictures_.format();
  if (!video || frames_ == 0) return;
  const std::lock_guard lock(mutex_);
  say("Source:    ", name_, " (", video->width, 'x', video->height, ' ',
      GST_VIDEO_INFO_NAME(&*video), ", ", 1.0 * video->fps_n / video->fps_d, " fps)");
  if (!scan_.empty()) say("Scan:      ", scan_);
}

// A file or the demo may be slow, on a busy machine, but does not soon lose its signal.
bool Source::is_silent(bool patiently) const {
  const bool patient = patiently || kind_ == SourceKind::kFile || kind_ == SourceKind::kDemo;
  return uptime() - last_activity_.load() >
         from_seconds(settings_.source.timeout_seconds) + (patient ? kOpeningAllowance : 0s);
}

void Source::open() {
  const SourcePlan plan = plan_source(settings_, Machine::probe(), payload_, scan_format_);
  asks_for_scan_ = plan.asks_for_scan;
  {
    const std::lock_guard lock(mutex_);
    name_ = plan.name;
    closing_ = false;
  }
  camera_present_ = kind_ == SourceKind::kCamera && plan.obstacle.empty();
  inspector_.reset();
  if (!plan.obstacle.empty()) return on_failure(plan.obstacle);
  paced_.reset();
  frames_at_open_ = frames_at_rewind_ = frames_;
  last_activity_ = uptime();
  pipeline_ = std::make_unique<Pipeline>(
      "source", plan.chain,
      Pipeline::Handlers{.on_frame = [this](Frame frame) { take(std::move(frame)); },
                         .on_error = [this](const std::string& text) { on_error(text); },
                         .on_end = [this] { on_end(); }});
  if (GstElement* decoder = pipeline_->find("uridecodebin")) {
    g_signal_connect(decoder, "source-setup", G_CALLBACK(tune_network_source), nullptr);
    inspector_.emplace(decoder, plan.name, [this](Payload payload) {
      loop_.post([this, payload] { reopen_for(payload); });
    });
  }
  for (const char* factory : {"uridecodebin", "decodebin"}) {
    if (GstElement* decoder = kind_ == SourceKind::kUrl ? pipeline_->find(factory) : nullptr) {
      g_signal_connect(decoder, "deep-element-added", G_CALLBACK(tune_decoder), nullptr);
    }
  }
  try {
    pipeline_->start();
  } catch (const Error& error) {
    on_failure(error.what());
  }
}

void Source::reopen_for(Payload payload) {
  close();
  payload_ = payload;
  open();
}

void Source::close() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  wake_.notify_all();
  if (pipeline_) pipeline_->stop();
  pipeline_.reset();
}

// A camera does not say what it objects to, so it is asked for less, at once.
void Source::on_error(const std::string& reason) {
  if (!asks_for_scan_ || frames_ > frames_at_open_) return on_failure(reason);
  scan_format_ = scan_format_ == ScanFormat::kRgb ? ScanFormat::kYuv : ScanFormat::kNone;
  if (scan_format_ == ScanFormat::kNone) scan_refusal_ = reason;
  close();
  open();
}

void Source::on_failure(std::string reason) {
  const bool gave_frames = frames_ > frames_at_open_;
  const bool only_sound = !gave_frames && inspector_ && inspector_->saw_only_sound();
  if (only_sound) reason = "it has sound but no video";
  const bool is_file = kind_ == SourceKind::kFile;
  if (is_file && frames_ == 0 && settings_.mode == Mode::kAttended) {
    fail(ErrorCode::kInvalidArgument, name_, " has no video",
         only_sound ? ", only sound" : " that GStreamer can decode: " + reason);
  }
  if (!gave_frames) give_up_sensor_mode(reason);
  if (is_file && gave_frames && !is_lost()) {
    warn(name_, " is damaged, and loops early: ", reason);
    close();
    return open();
  }
  {
    const std::lock_guard lock(mutex_);
    fault_ = concat("no signal from ", name_, ": ", reason);
  }
  warn(fault_, ". Retrying");
  // Said before closing too, as that can take long.
  failed_ = true;
  close();
  failed_ = reported_ = true;
  if (!gave_frames) {
    payload_ = Payload::kUnknown;
    scan_format_ = ScanFormat::kRgb;  // it was not the scan that kept it from working
    scan_refusal_.clear();
  }
  frames_at_open_ = frames_;
  retry_at_ = uptime() + kRetryPause;
}

// A picture that is zoomed in is better than none.
void Source::give_up_sensor_mode(const std::string& reason) {
  const bool refused = pipeline_ && pipeline_->find("libcamerasrc") &&
                       reason.find("not-negotiated") != std::string::npos;
  if (refused && std::exchange(settings_.camera.sensor_mode, "auto") != "auto") {
    warn(name_, " refuses these settings, so camera.sensor_mode is now \"auto\"");
  }
}

void Source::on_end() {
  if (frames_ == frames_at_open_) return on_failure("it ended before its first picture");
  if (paced_ != true) return on_failure("the stream ended");
  const bool played = frames_ > std::exchange(frames_at_rewind_, frames_);
  if (played && kind_ == SourceKind::kFile && pipeline_->rewind()) return;
  close();
  open();
}

void Source::tick() {
  if (reported_ && !failed_) {
    reported_ = false;
    say("Signal from ", name_, " is back");
  }
  if (frames_ > frames_at_open_ && !scan_refusal_.empty()) {
    warn(name_, " refuses a second stream, so only the picture is searched, and people must be ",
         "nearer to be found. Try a smaller camera.scan. It said: ",
         std::exchange(scan_refusal_, {}));
  }
  if (!pipeline_) {
    if (uptime() >= retry_at_) open();
  } else if (is_silent(frames_ == frames_at_open_)) {
    // A camera that has worked has no quarrel with the scan.
    asks_for_scan_ &= frames_ == 0;
    on_error("no picture came in time");
  }
}

// A recording has a length, and would arrive as fast as it can be read. A live stream has neither.
bool Source::has_known_length() const {
  if (kind_ != SourceKind::kUrl) return kind_ == SourceKind::kFile;
  Owned<GstElement> found;
  if (GstElement* decoder = pipeline_->find("uridecodebin")) {
    g_object_get(decoder, "source", Out(found).get(), nullptr);
  }
  GstElement* reader = found ? found.get() : pipeline_->find("souphttpsrc");
  gint64 bytes = 0;
  return reader && gst_element_query_duration(reader, GST_FORMAT_BYTES, &bytes) && bytes > 0;
}

void Source::note_scan(const Frame& frame) {
  const std::optional<Frame> scan = frame.scan();
  if (!scan) return;
  const GstVideoInfo video = scan->info();
  const std::lock_guard lock(mutex_);
  scan_ = concat(video.width, 'x', video.height, ' ', GST_VIDEO_INFO_NAME(&video));
}

void Source::take(Frame frame) {
  format_.apply_to(frame);
  if (!paced_) paced_ = has_known_length();
  const auto stamp = valid_time(GST_BUFFER_PTS(frame.buffer.get()));
  const Nanoseconds time = *paced_ ? timeline_.schedule(stamp, format_.interval(), uptime())
                                   : timeline_.place(stamp, uptime());
  last_activity_ = std::max(time, uptime());
  if (*paced_) {
    std::unique_lock lock(mutex_);
    if (wake_.wait_for(lock, time - uptime(), [this] { return closing_; })) return;
  }
  if (frames_ == 0) note_scan(frame);
  frame = join_planes(std::move(frame));
  frame.set_time(time);
  GST_BUFFER_DURATION(frame.buffer.get()) = format_.interval().count();
  failed_ = false;
  ++frames_;
  const Nanoseconds in_source = *paced_ ? stamp.value_or(time) : time;
  if (!video_start_) video_start_ = in_source;
  pictures_.timing.send({time, in_source - *video_start_});
  capture_.send(std::move(frame));
}

template <>
void plan_part<"source">(Plan& plan, Capture& capture, Frames& frames) {
  plan.declare<SourceSettings, CameraSettings>();
  const auto video = VideoSettings::of(plan.settings);
  plan.facts.footage = {in_words(video.source), video.source.kind() == SourceKind::kDemo,
                        video.camera.width, video.camera.height, video.camera.fps};
  if (video.mode == Mode::kSinglePass) return;
  plan.add({.tag = "source", .name = "the source", .stage = Stage::kSource, .open = [&, video] {
              return std::make_unique<Source>(video, capture, frames);
            }});
}

}  // namespace tpu::feed
