#include "plugins/gst/engine/engine.h"

#include <algorithm>
#include <utility>

namespace tpu::gst {
namespace {

using namespace std::chrono_literals;

/// The session's own deadlines end an inference long before this; it is for a model on a slow CPU.
constexpr auto kDrainLimit = 60s;
/// Any size will do to learn whether a model takes a picture.
constexpr vision::FrameFormat kTrialFormat{vision::PixelFormat::kRgb, 16, 16};

vision::AnalyzerOptions with_fallback(vision::AnalyzerOptions options,
                                      const std::filesystem::path& labels_file) {
  options.fallback_labels_file = labels_file;
  return options;
}

/// Each further segment may have a Coral of its own, and a frame on it.
store::ModelRequest with_slots_for_segments(store::ModelRequest request) {
  request.session.slots += static_cast<int>(request.segments.size());
  return request;
}

/// The session warns of these itself, and recovers.
bool is_about_device(const Error& error) {
  using enum ErrorCode;
  const ErrorCode code = error.code();
  return code == kDeviceAbsent || code == kDeviceDenied || code == kDeviceBusy ||
         code == kFirmware || code == kDeviceFault || code == kCancelled;
}

}  // namespace

bool check_without_device(const EngineOptions& options, const Tuning& tuning) {
  store::ModelRequest request = options.request;
  request.session.on_warning = [](const std::string&) {};  // the engine will give them
  const store::FoundModel found = store::find_model(request);
  const vision::Analyzer analyzer(*found.model, with_fallback(options.analyzer, found.labels_file));
  analyzer.make_scaler(kTrialFormat, false);
  analyzer.parse_classes(tuning.classes);
  return found.model->compiled();
}

Engine::Engine(EngineOptions options, const Tuning& tuning)
    : options_(std::move(options)),
      model_(store::open_model(with_slots_for_segments(options_.request))),
      session_(*model_.session),
      analyzer_(session_.model(), with_fallback(options_.analyzer, model_.labels_file)),
      jobs_(session_.slot_count()),
      pacer_(session_.slot_count()) {
  set_format(kTrialFormat);
  analyzer_.parse_classes(tuning.classes);  // at the start a wrong class is an error
  tune(tuning);
  for (const std::string& warning : interpretation().warnings) warn(warning);
}

Engine::~Engine() {
  if (!collector_.joinable()) return;
  stopping_ = true;
  session_.interrupt();
  collector_.join();
}

void Engine::warn(const std::string& text) const {
  if (options_.request.session.on_warning) options_.request.session.on_warning(text);
}

void Engine::go_live() {
  const std::lock_guard lock(mutex_);
  collector_ = std::thread([this] { collect_until_stopped(); });
  live_ = true;
}

void Engine::tune(const Tuning& tuning) {
  std::vector<int> classes = settings_.classes;
  try {
    classes = analyzer_.parse_classes(tuning.classes);
  } catch (const Error& error) {
    warn(concat("keeping the earlier classes: ", error.what()));
  }
  settings_ = tuning.decode;
  settings_.classes = std::move(classes);
  frames_to_skip_ = std::min(frames_to_skip_, tuning.interval - 1);
  const std::lock_guard lock(mutex_);
  interval_ = tuning.interval;
}

void Engine::set_format(const vision::FrameFormat& format) {
  if (format == format_) return;
  scaler_ = analyzer_.make_scaler(format, session_.input_is_flipped(0));
  format_ = format;
  frames_to_skip_ = 0;
  const std::lock_guard lock(mutex_);
  ++epoch_;
  latest_.reset();
}

void Engine::expect_frame_period(Duration period) {
  const std::lock_guard lock(mutex_);
  expected_period_ = period;
}

Duration Engine::spacing() const {
  return (frames_.count() > 1 ? frame_period_.value() : expected_period_) * interval_;
}

size_t Engine::device_count() const {
  if (options_.request.segments.empty()) return 1;
  const std::string ports = session_.stats().port;
  return 1 + std::count(ports.begin(), ports.end(), ',');
}

bool Engine::frame_arrived() {
  const Time now = Clock::now();
  const bool ready = session_.ready();
  const size_t running = session_.in_flight(), devices = device_count();
  const std::lock_guard lock(mutex_);
  if (frames_.count() > 0) frame_period_.add(now - last_frame_);
  last_frame_ = now;
  frames_.add(now);
  if (frames_to_skip_ > 0) {
    --frames_to_skip_;
    return false;
  }
  if (!live_) return true;
  // One slot runs on each device, and one may wait behind them.
  if (!ready || running > devices || pacer_.under_way() >= jobs_.size()) return false;
  if (devices > 1 && pacer_.under_way() < devices) return true;
  return pacer_.wants_frame(now, frame_period_.value() + scale_time_.value());
}

void Engine::submit(const vision::Frame& frame, std::optional<int64_t> pts_ns) {
  std::optional<Slot> slot = session_.try_acquire();
  if (!slot) return;
  const Time began = Clock::now();
  scaler_->scale(frame, slot->input(0));
  const Time scaled = Clock::now();

  Job& job = jobs_[slot->index()];
  job.pts_ns = pts_ns;
  job.width = format_.width;
  job.height = format_.height;
  job.placement = scaler_->placement();
  job.settings = settings_;
  job.arrived = began;
  {
    const std::lock_guard lock(mutex_);
    job.epoch = epoch_;
    frames_to_skip_ = interval_ - 1;
    ++prepared_;
    scale_time_.add(scaled - began);
    if (live_) pacer_.submitted(scaled);
    if (!live_ && interrupted_) fail(ErrorCode::kCancelled, "the stream is flushing");
  }
  if (live_)
    session_.submit(std::move(*slot));
  else
    publish(session_.run(std::move(*slot), &interrupted_));
}

void Engine::collect_until_stopped() {
  while (!stopping_)
    if (std::optional<Slot> slot = session_.collect(10s)) finish_live(std::move(*slot));
}

void Engine::finish_live(Slot slot) {
  std::optional<Pacer::Timing> timing;
  try {
    if (const Error* error = slot.error()) throw Error(*error);
    timing = publish(std::move(slot));
  } catch (const Error& error) {
    if (!is_about_device(error)) warn(error.what());
  } catch (const std::exception& error) {
    warn(error.what());
  }
  const std::lock_guard lock(mutex_);
  if (timing)
    pacer_.finished(*timing);
  else
    pacer_.failed();
  progress_.notify_all();
}

Pacer::Timing Engine::publish(Slot slot) {
  const Job& job = jobs_[slot.index()];
  const Duration on_devices = slot.busy_time();
  Pacer::Timing timing{.on_device = on_devices / device_count(), .collected = Clock::now()};
  vision::Result result = analyzer_.decode(slot, job.placement, job.settings);
  const Duration busy = slot.busy_time();
  result.sequence = ++sequence_;
  result.pts_ns = job.pts_ns;
  result.width = job.width;
  result.height = job.height;
  result.backend = session_.backend();
  result.inference_ms = in_milliseconds(busy);
  const auto report = std::make_shared<const Report>(std::move(result));
  timing.decoded = Clock::now();
  {
    const std::lock_guard lock(mutex_);
    inferences_.add(timing.decoded);
    inference_time_.add(busy);
    // Host operators that the decoder asked for count as inference.
    decode_time_.add(timing.decoded - timing.collected - (busy - on_devices));
    if (job.epoch == epoch_) {
      latest_ = report;
      latest_arrived_ = job.arrived;
      // Settled now, so that a later gap in the video cannot revive it.
      latest_expires_ = timing.decoded + result_lifetime(timing.decoded - job.arrived, spacing());
    }
  }
  if (options_.on_report) options_.on_report(*report);
  return timing;
}

bool Engine::latest_is_fresh(Time now) const {
  if (!latest_ || !live_) return latest_ != nullptr;
  return now <= latest_expires_;
}

ReportPtr Engine::current() const {
  const std::lock_guard lock(mutex_);
  return latest_is_fresh(last_frame_) ? latest_ : nullptr;
}

void Engine::count_drawing(Duration time) {
  const std::lock_guard lock(mutex_);
  draw_time_.add(time);
}

void Engine::drain() {
  std::unique_lock lock(mutex_);
  progress_.wait_for(lock, kDrainLimit, [this] { return interrupted_ || pacer_.under_way() == 0; });
}

void Engine::interrupt() {
  const std::lock_guard lock(mutex_);
  interrupted_ = true;
  progress_.notify_all();
}

void Engine::reset() {
  frames_to_skip_ = 0;
  const std::lock_guard lock(mutex_);
  interrupted_ = false;
  ++epoch_;
  latest_.reset();
}

EngineStats Engine::stats() const {
  EngineStats stats{.backend = session_.backend(), .device = session_.stats()};
  const std::lock_guard lock(mutex_);
  const Time now = Clock::now();
  stats.live = live_;
  stats.frames = frames_.count();
  stats.prepared = prepared_;
  stats.inferences = inferences_.count();
  stats.frame_rate = frames_.per_second(now);
  stats.inference_rate = inferences_.per_second(now);
  if (latest_is_fresh(now)) stats.result_age_ms = in_milliseconds(now - latest_arrived_);
  stats.scale_ms = in_milliseconds(scale_time_.value());
  stats.inference_ms = in_milliseconds(inference_time_.value());
  stats.decode_ms = in_milliseconds(decode_time_.value());
  stats.draw_ms = in_milliseconds(draw_time_.value());
  return stats;
}

}  // namespace tpu::gst
