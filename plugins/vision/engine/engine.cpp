#include "plugins/vision/engine/engine.h"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "plugins/vision/frame/layout.h"

namespace tpu::vision {
namespace {

using namespace std::chrono_literals;

/// The session's own deadlines end an inference long before this; it is for a model on a slow CPU.
constexpr auto kDrainLimit = 60s;
/// The most results that are kept until a frame comes to carry them.
constexpr size_t kMostUncarried = 16;
/// Tiles find far more in a crowded street than the usual limit allows.
constexpr int kMostObjectsWithTiles = 1000;

/// The session warns of these itself, and recovers.
bool is_about_device(const Error& error) {
  using enum ErrorCode;
  const ErrorCode code = error.code();
  return code == kDeviceAbsent || code == kDeviceDenied || code == kDeviceBusy ||
         code == kFirmware || code == kDeviceFault || code == kCancelled;
}

void check_sizes(const DecodeSettings& settings) {
  if (settings.min_size <= settings.max_size) return;
  fail(ErrorCode::kInvalidArgument, "min-size (", settings.min_size, ") is above max-size (",
       settings.max_size, "), so no box could be kept");
}

/// Tells the settings how large a part of the frame their positions are fractions of.
DecodeSettings for_area(DecodeSettings settings, const Box& area, const InputPicture& frame) {
  const auto longer = static_cast<float>(std::max(frame.width, frame.height));
  if (longer == 0) return settings;
  settings.width = area.width() * frame.width / longer;
  settings.height = area.height() * frame.height / longer;
  return settings;
}

// A crop leaves some of the region out, and enlarging a picture adds nothing to it.
Shown shown_in(const Look& look, int model_width) {
  const Placement& fit = look.placement;
  const Box& area = look.area;
  const Box input{
      area.left + fit.frame_x(0) * area.width(), area.top + fit.frame_y(0) * area.height(),
      area.left + fit.frame_x(1) * area.width(), area.top + fit.frame_y(1) * area.height()};
  return {intersection(area, input),
          std::min<float>(look.frame_width, model_width / input.width())};
}

}  // namespace

Engine::Engine(std::unique_ptr<Session> session, EngineOptions options, const Tuning& tuning)
    : options_(std::move(options)),
      session_(std::move(session)),
      devices_(std::max<size_t>(1, session_->device_count())),
      analyzer_(session_->model(), options_.analyzer),
      survey_(make_survey(
          analyzer_, !session_->model().graph().inputs.empty() && session_->input_is_flipped(0),
          options_.regions)),
      jobs_(session_->slot_count()),
      pacer_(session_->slot_count()) {
  analyzer_.parse_classes(tuning.classes);  // at the start a wrong class is an error
  check_sizes(tuning.decode);
  tune(tuning);
  for (const std::string& warning : analyzer_.interpretation().warnings) warn(warning);
}

Engine::~Engine() {
  if (!collector_.joinable()) return;
  stopping_ = true;
  session_->interrupt();
  collector_.join();
}

void Engine::warn(const std::string& text) const {
  if (options_.on_warning) options_.on_warning(text);
}

void Engine::go_live() {
  if (format_.width > 0) survey_->plan(format_, true);
  const std::lock_guard lock(mutex_);
  collector_ = std::thread([this] { collect_until_stopped(); });
  pthread_setname_np(collector_.native_handle(), "decode");
  live_ = true;
}

void Engine::tune(const Tuning& tuning) {
  std::vector<int> classes = settings_.classes;
  try {
    classes = analyzer_.parse_classes(tuning.classes);
  } catch (const Error& error) {
    warn(concat("keeping the earlier classes: ", error.what()));
  }
  const DecodeSettings before = std::exchange(settings_, tuning.decode);
  try {
    check_sizes(settings_);
  } catch (const Error& error) {
    warn(concat("keeping the earlier sizes: ", error.what()));
    settings_.min_size = before.min_size;
    settings_.max_size = before.max_size;
  }
  settings_.classes = std::move(classes);
  if (options_.regions.tiles != "off" && !tuning.max_detections_given)
    settings_.max_detections = kMostObjectsWithTiles;
  frames_to_skip_ = std::min(frames_to_skip_, tuning.interval - 1);
  const std::lock_guard lock(mutex_);
  interval_ = tuning.interval;
}

void Engine::set_format(const FrameFormat& format) {
  if (format == format_) return;
  format_ = {};  // in case it throws
  survey_->plan(format, live_);
  format_ = format;
  frames_to_skip_ = 0;
  const std::lock_guard lock(mutex_);
  ++epoch_;
  latest_.reset();
  unlearnt_.clear();
}

void Engine::expect_frame_period(Duration period) {
  const std::lock_guard lock(mutex_);
  expected_period_ = period;
}

Duration Engine::spacing() const {
  return (frames_.count() > 1 ? frame_period_.value() : expected_period_) * interval_;
}

bool Engine::frame_arrived() {
  const ProcessorUse use = live_ ? ProcessorUse::read() : ProcessorUse{Clock::now()};
  const Time now = use.now;
  const bool ready = session_->ready();
  const size_t running = session_->in_flight();
  const std::lock_guard lock(mutex_);
  if (frames_.count() > 0) frame_period_.add(now - last_frame_);
  last_frame_ = now;
  frames_.add(now);
  backlog_.frame_arrived(use, expected_period_);
  wants_inference_ = frames_to_skip_ == 0 && (!live_ || has_time_for_more(now, ready, running));
  if (frames_to_skip_ > 0) --frames_to_skip_;
  return wants_inference_ || survey_->follows_every_frame();
}

bool Engine::has_time_for_more(Time now, bool ready, size_t running) const {
  if (backlog_.is_too_long()) return false;
  // One slot runs on each device, and one may wait behind them. More may if they are a frame's
  // regions, which are all that the device has to do until the next frame.
  const bool crowded = running > devices_ && !survey_->follows_every_frame();
  if (!ready || crowded || pacer_.under_way() >= jobs_.size()) return false;
  if (devices_ > 1 && pacer_.under_way() < devices_) return true;
  return pacer_.wants_frame(now, frame_period_.value() + scale_time_.value());
}

void Engine::describe_job(const Slot& slot, const InputPicture& picture, Time arrived) {
  Job& job = jobs_[slot.index()];
  job.picture = picture;
  job.settings = settings_;
  job.arrived = arrived;
  const std::lock_guard lock(mutex_);
  job.epoch = epoch_;
}

void Engine::submit(const Frame& frame, std::optional<int64_t> pts_ns, const Aids& aids) {
  check_frame(frame, format_);
  survey_->begin(frame, pts_ns, aids);
  learn_results();
  if (!std::exchange(wants_inference_, true)) return;
  const InputPicture picture{pts_ns, format_.width, format_.height};
  if (live_)
    submit_live(frame, aids, picture);
  else
    run_blocking(frame, aids, picture);
}

/// Fills a slot with the frame's next region. False if it has none.
bool Engine::prepare(Slot& slot, const Frame& frame, const Aids& aids) {
  const Time began = Clock::now();
  std::optional<Look> look = survey_->next(frame, aids, slot.input(0));
  if (!look) return false;
  backlog_.inference_began();
  const Time scaled = Clock::now();
  jobs_[slot.index()].look = std::move(*look);
  const std::lock_guard lock(mutex_);
  frames_to_skip_ = interval_ - 1;
  ++prepared_;
  detail_ = survey_->detail();
  scale_time_.add(scaled - began);
  if (live_) pacer_.submitted(scaled);
  if (!live_ && interrupted_) fail(ErrorCode::kCancelled, "the stream is flushing");
  return true;
}

void Engine::submit_live(const Frame& frame, const Aids& aids, const InputPicture& picture) {
  const Time arrived = Clock::now();
  while (std::optional<Slot> slot = session_->try_acquire()) {
    if (!prepare(*slot, frame, aids)) return;
    describe_job(*slot, picture, arrived);
    session_->submit(std::move(*slot));
    if (!survey_->follows_every_frame()) return;
    const bool ready = session_->ready();
    const std::lock_guard lock(mutex_);
    if (!has_time_for_more(arrived, ready, 0)) return;
  }
}

void Engine::run_blocking(const Frame& frame, const Aids& aids, const InputPicture& picture) {
  std::optional<Slot> slot = session_->try_acquire();
  if (!slot) return;
  describe_job(*slot, picture, Clock::now());
  std::vector<Look> looks;
  while (prepare(*slot, frame, aids)) {
    slot = session_->run(std::move(*slot), &interrupted_);
    looks.push_back(read(*slot));
  }
  publish(*slot, looks);
  learn_results();
}

ReportPtr Engine::decode(Slot slot, const InputPicture& picture) {
  if (const Error* error = slot.error()) throw Error(*error);
  describe_job(slot, picture, Clock::now());
  jobs_[slot.index()].look = {.placement = picture.placement};
  Look look = read(slot);
  publish(slot, {&look, 1});
  return carry().report;
}

void Engine::learn_results() {
  std::vector<ReportPtr> reports;
  {
    const std::lock_guard lock(mutex_);
    reports.swap(unlearnt_);
  }
  for (const ReportPtr& report : reports) survey_->learn(*report);
}

void Engine::collect_until_stopped() {
  // A model on the CPU runs here, and may take far longer than a frame.
  if (usable_cores() == 1) yield_to_other_threads();
  while (!stopping_)
    if (std::optional<Slot> slot = session_->collect(10s)) finish_live(std::move(*slot));
}

void Engine::finish_live(Slot slot) {
  std::optional<Pacer::Timing> timing;
  try {
    if (const Error* error = slot.error()) throw Error(*error);
    const Pacer::Timing began{.on_device = slot.busy_time() / devices_, .collected = Clock::now()};
    Look look = read(slot);
    const Time decoded = publish(slot, {&look, 1});
    timing = {began.on_device, began.collected, decoded};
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

Look Engine::read(Slot& slot) {
  Job& job = jobs_[slot.index()];
  Look look = std::move(job.look);
  const Time began = Clock::now();
  const Duration on_devices = slot.busy_time();
  look.found =
      analyzer_.decode(slot, look.placement, for_area(job.settings, look.area, job.picture));
  const Duration busy = slot.busy_time();
  look.found.inference_ms = in_milliseconds(busy);
  const Time decoded = Clock::now();
  const std::lock_guard lock(mutex_);
  inferences_.add(decoded);
  inference_time_.add(busy);
  // Host operators that the decoder asked for count as inference.
  decode_time_.add(decoded - began - (busy - on_devices));
  return look;
}

/// Returns when the result was ready.
Time Engine::publish(Slot& slot, std::span<Look> looks) {
  const Job& job = jobs_[slot.index()];
  const InputPicture& picture = job.picture;
  double inference_ms = 0;
  std::vector<Shown> shown;
  for (const Look& look : looks) {
    inference_ms += look.found.inference_ms;
    if (look.frame_width > 0) shown.push_back(shown_in(look, analyzer_.picture().width));
  }
  Result result = survey_->combine(looks, for_area(job.settings, kWholeFrame, picture));
  result.sequence = ++sequence_;
  result.pts_ns = picture.pts_ns;
  result.width = picture.width;
  result.height = picture.height;
  result.backend = session_->backend();
  result.inference_ms = inference_ms;
  result.threshold = job.settings.threshold;
  const auto report = std::make_shared<const Report>(std::move(result), std::move(shown));
  const Time ready = Clock::now();
  {
    const std::lock_guard lock(mutex_);
    if (uncarried_.size() == kMostUncarried) uncarried_.erase(uncarried_.begin());
    uncarried_.push_back(report);
    if (job.epoch == epoch_) {
      if (!report->regions.empty()) unlearnt_.push_back(report);
      latest_ = report;
      latest_arrived_ = job.arrived;
      // Settled now, so that a later gap in the video cannot revive it.
      latest_expires_ = ready + result_lifetime(ready - job.arrived, spacing());
    }
  }
  if (options_.on_report) options_.on_report(*report, slot);
  return ready;
}

bool Engine::latest_is_fresh(Time now) const {
  if (!latest_ || !live_) return latest_ != nullptr;
  return now <= latest_expires_;
}

Carried Engine::carry() {
  Carried carried;
  {
    const std::lock_guard lock(mutex_);
    if (!latest_is_fresh(last_frame_)) return {};
    carried = {.report = latest_, .fresh = !uncarried_.empty()};
    if (carried.fresh) uncarried_.pop_back();  // the latest itself
    carried.superseded = uncarried_;
    uncarried_.clear();
  }
  if (std::optional<Result> known = survey_->in_view())
    carried.in_view = std::make_shared<const Report>(std::move(*known));
  carried.motion = survey_->motion();
  return carried;
}

void Engine::count_drawing(Duration time) {
  const std::lock_guard lock(mutex_);
  draw_time_.add(time);
}

bool Engine::is_idle() const {
  const std::lock_guard lock(mutex_);
  return pacer_.under_way() == 0;
}

void Engine::continue_from(const Engine& earlier) {
  const std::scoped_lock lock(mutex_, earlier.mutex_);
  sequence_ = earlier.sequence_;
  prepared_ = earlier.prepared_;
  inferences_ = earlier.inferences_;
  frames_ = earlier.frames_;
  last_frame_ = earlier.last_frame_;
  frame_period_ = earlier.frame_period_;
  expected_period_ = earlier.expected_period_;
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
  if (format_.width > 0) survey_->plan(format_, live_);
  frames_to_skip_ = 0;
  const std::lock_guard lock(mutex_);
  interrupted_ = false;
  ++epoch_;
  latest_.reset();
  unlearnt_.clear();
}

EngineStats Engine::stats() const {
  EngineStats stats{.backend = session_->backend(), .device = session_->stats()};
  const std::lock_guard lock(mutex_);
  const Time now = Clock::now();
  stats.live = live_;
  stats.frames = frames_.count();
  stats.prepared = prepared_;
  stats.detail = detail_;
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

}  // namespace tpu::vision
