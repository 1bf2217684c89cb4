#include "app/drone-feed/stages/source.h"

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/plan/plans.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

constexpr auto kRetryPause = 1s;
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

std::optional<Nanoseconds> valid(GstClockTime time) {
  return GST_CLOCK_TIME_IS_VALID(time) ? std::optional(Nanoseconds(time)) : std::nullopt;
}

}  // namespace

Source::Source(const Settings& settings, FrameHandler on_frame)
    : settings_(settings), kind_(settings.source.kind()), on_frame_(std::move(on_frame)) {
  const SourcePlan plan = plan_source(settings_, Machine::probe());
  name_ = plan.name;
  const bool may_come = settings_.source.wait && kind_ != SourceKind::kUrl;
  if (!plan.obstacle.empty() && !may_come) fail(ErrorCode::kNotFound, plan.obstacle);
}

Source::~Source() { close(); }

void Source::open() {
  const SourcePlan plan = plan_source(settings_, Machine::probe());
  name_ = plan.name;
  camera_present_ = kind_ == SourceKind::kCamera && plan.obstacle.empty();
  if (!plan.obstacle.empty()) return on_failure(plan.obstacle);
  closing_ = false;
  paced_.reset();
  frames_at_open_ = frames_at_rewind_ = frames_;
  last_activity_ = uptime();
  pipeline_ = std::make_unique<Pipeline>(
      "source", plan.chain,
      Pipeline::Handlers{.on_frame = [this](Frame frame) { take(std::move(frame)); },
                         .on_error = [this](const std::string& text) { on_failure(text); },
                         .on_end = [this] { on_end(); }});
  if (kind_ == SourceKind::kUrl) {
    GstElement* decoder = pipeline_->find("uridecodebin");
    g_signal_connect(decoder, "source-setup", G_CALLBACK(tune_network_source), nullptr);
    g_signal_connect(decoder, "deep-element-added", G_CALLBACK(tune_decoder), nullptr);
  }
  try {
    pipeline_->start();
  } catch (const Error& error) {
    on_failure(error.what());
  }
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

void Source::on_failure(const std::string& reason) {
  close();
  const bool is_file = kind_ == SourceKind::kFile;
  if (is_file && frames_ == 0 && !settings_.source.wait) {
    fail(ErrorCode::kInvalidArgument, name_, " has no video that GStreamer can decode: ", reason);
  }
  if (is_file && frames_ > frames_at_open_) {
    warn(name_, " is damaged, and loops early: ", reason);
    return open();
  }
  warn("no signal from ", name_, ": ", reason, ". Retrying");
  lost_ = reported_ = true;
  frames_at_open_ = frames_;
  retry_at_ = uptime() + kRetryPause;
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
  if (reported_ && !lost_) {
    reported_ = false;
    say("Signal from ", name_, " is back");
  }
  if (!pipeline_) {
    if (uptime() >= retry_at_) open();
    return;
  }
  const Nanoseconds silence = uptime() - last_activity_.load();
  const Nanoseconds timeout = from_seconds(settings_.source.timeout_seconds);
  const bool opening = frames_ == frames_at_open_;
  // A file or the demo may be slow, on a busy machine, but does not lose its signal.
  const bool local = kind_ == SourceKind::kFile || kind_ == SourceKind::kDemo;
  const bool patient = opening || local;
  if (silence > timeout + (patient ? kOpeningAllowance : 0s)) {
    on_failure("no picture came in time");
  } else if (silence > timeout && !local) {
    lost_ = true;
  }
}

// A recording has a length, and would arrive as fast as it can be read. A live stream has neither.
bool Source::has_known_length() const {
  if (kind_ != SourceKind::kUrl) return kind_ == SourceKind::kFile;
  Owned<GstElement> reader;
  g_object_get(pipeline_->find("uridecodebin"), "source", Out(reader).get(), nullptr);
  gint64 bytes = 0;
  return reader && gst_element_query_duration(reader.get(), GST_FORMAT_BYTES, &bytes) && bytes > 0;
}

// The encoder needs a rate for its bit budget, and the baseline profile has no interlacing.
void Source::adopt_format(GstCaps* caps) {
  offered_.reset(gst_caps_ref(caps));
  format_.reset(gst_caps_copy(caps));
  GstStructure* fields = gst_caps_get_structure(format_.get(), 0);
  int frames = 0, seconds = 1;
  if (!gst_structure_get_fraction(fields, "framerate", &frames, &seconds) || frames <= 0) {
    frames = settings_.camera.fps;
    seconds = 1;
  }
  gst_structure_set(fields, "framerate", GST_TYPE_FRACTION, frames, seconds, "interlace-mode",
                    G_TYPE_STRING, "progressive", nullptr);
  gst_structure_remove_field(fields, "field-order");
  interval_ = Nanoseconds(1s) * seconds / frames;
}

void Source::take(Frame frame) {
  if (frame.caps != offered_) adopt_format(frame.caps.get());
  if (!paced_) paced_ = has_known_length();
  const auto stamp = valid(GST_BUFFER_PTS(frame.buffer.get()));
  const Nanoseconds time =
      *paced_ ? timeline_.schedule(stamp, interval_, uptime()) : timeline_.place(stamp, uptime());
  last_activity_ = std::max(time, uptime());
  if (*paced_) {
    std::unique_lock lock(mutex_);
    if (wake_.wait_for(lock, time - uptime(), [this] { return closing_; })) return;
  }
  frame.caps.reset(gst_caps_ref(format_.get()));
  frame.set_time(time);
  GST_BUFFER_DURATION(frame.buffer.get()) = interval_.count();
  lost_ = false;
  ++frames_;
  on_frame_(std::move(frame));
}

}  // namespace tpu::feed
