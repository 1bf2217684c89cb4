#include "app/drone-feed/outputs/outputs.h"

#include <algorithm>

#include "app/drone-feed/search/store.h"
#include "app/drone-feed/video/timeline.h"

namespace tpu::feed {

OutputPlanner plan_display, plan_udp, plan_recorder, plan_results, plan_rtsp, plan_mavlink,
    plan_msp, plan_log_replay, plan_snapshot, plan_demo_autopilot, plan_spotter, plan_keeper,
    plan_web, plan_publisher;

std::vector<OutputPlan> plan_outputs(const Settings& settings) {
  std::vector<OutputPlan> plans;
  for (OutputPlanner* planner :
       {plan_display, plan_udp, plan_recorder, plan_results, plan_rtsp, plan_mavlink, plan_msp,
        plan_log_replay, plan_snapshot, plan_demo_autopilot, plan_spotter, plan_keeper, plan_web,
        plan_publisher}) {
    if (auto plan = planner(settings)) plans.push_back(std::move(*plan));
  }
  return plans;
}

bool needs_encoder(const std::vector<OutputPlan>& plans) {
  return std::ranges::any_of(plans, &OutputPlan::needs_encoder);
}

Outputs::Entry::Entry(const OutputPlan& plan, Fatal fatal, Outputs& host)
    : alarm(plan.alarm), output(plan.name, fatal, [plan, &host] {
        std::unique_ptr<Output> opened = plan.open(host);
        if (plan.needs_encoder) host.request_keyframe();
        return opened;
      }) {
  if (plan.tries_at_end) output.try_at_end();
}

Outputs::Outputs(const Settings& settings, SettingsChanger changer)
    : changer_(std::move(changer)),
      sightings_folder_(settings.sightings.folder),
      switches_(settings.switches),
      published_{.bitrate_kbps = settings.encoder.bitrate_kbps},
      bitrate_kbps_(settings.encoder.bitrate_kbps) {
  const std::vector<OutputPlan> plans = plan_outputs(settings);
  if (needs_encoder(plans)) {
    encoder_.emplace("the encoder", settings.source.wait ? Fatal::kNone : Fatal::kAll,
                     [this, settings] { return make_encoder(settings); });
    encoder_->start();
  }
  const Fatal fatal = settings.once          ? Fatal::kAll
                      : settings.source.wait ? Fatal::kNone
                                             : Fatal::kMistakes;
  for (const OutputPlan& plan : plans) entries_.emplace_back(plan, fatal, *this);
  for (Entry& entry : entries_) entry.output.start();
}

// The encoder feeds the outputs, and they read each other's status.
Outputs::~Outputs() { finish(uptime() + std::chrono::hours(1)); }

std::unique_ptr<Encoder> Outputs::make_encoder(Settings settings) {
  settings.encoder.bitrate_kbps = bitrate_kbps_;
  return std::make_unique<Encoder>(settings, [this](const Frame& encoded) {
    for_each([&](Output& output) { output.take_encoded(encoded); });
    ++delivered_;
  });
}

bool Outputs::have_tried() const {
  if (encoder_ && !encoder_->has_tried()) return false;
  return std::ranges::all_of(entries_, [](const Entry& entry) { return entry.output.has_tried(); });
}

bool Outputs::have_room() const {
  bool room = true;
  for_each([&](const Output& output) { room &= output.has_room(); });
  return room;
}

void Outputs::show_clean(const Frame& frame) {
  for_each([&](Output& output) { output.take_clean_picture(frame); });
}

void Outputs::push(Frame frame) {
  const std::lock_guard lock(order_mutex_);
  // The source and the "no signal" picture overlap for a moment when one takes over.
  if (frame.time() <= last_time_.load()) frame.set_time(last_time_.load() + kSmallestStep);
  last_time_ = frame.time();
  if (frame.caps != format_) {
    const std::lock_guard changing(status_mutex_);
    format_.reset(gst_caps_ref(frame.caps.get()));
  }
  switches_.follow(*this, frame.time());
  for_each([&](Output& output) { output.take_picture(frame); });
  const auto encode = [&](Encoder& encoder) { encoder.push(std::move(frame)); };
  if (!encoder_ || !encoder_->with(encode)) ++delivered_;
}

void Outputs::set_bitrate(int kbps) {
  bitrate_kbps_ = kbps;
  if (encoder_) encoder_->post([kbps](Encoder& encoder) { encoder.set_bitrate(kbps); });
}

std::string_view Outputs::encoder_name() const {
  if (!encoder_) return "none is needed";
  std::string_view name = "none works";
  encoder_->with([&](const Encoder& encoder) { name = to_string(encoder.recipe()); });
  return name;
}

void Outputs::announce() {
  for (Entry& entry : entries_) {
    if (!entry.announced) entry.announced = entry.output.with(std::mem_fn(&Output::announce));
  }
}

bool Outputs::finish(Nanoseconds deadline) {
  if (encoder_) {
    encoder_->stop();
    encoder_->await_end((uptime() + deadline) / 2);
  }
  for (Entry& entry : entries_) entry.output.stop();
  bool ended = !encoder_ || encoder_->end_by(deadline);
  for (Entry& entry : entries_) ended &= entry.output.end_by(deadline);
  return ended;
}

void Outputs::check_for_losses() const {
  if (!sightings_folder_.empty()) report_losses(logbook_, sightings_folder_);
}

void Outputs::publish(Status status) {
  const std::lock_guard lock(status_mutex_);
  published_ = std::move(status);
}

Status Outputs::status() const {
  std::unique_lock lock(status_mutex_);
  Status status = published_;
  if (GstVideoInfo video; format_ && gst_video_info_from_caps(&video, format_.get())) {
    status.video = video;
  }
  lock.unlock();
  status.delivered = delivered_;
  status.run_number = logbook_.run_number();
  status.aircraft = telemetry_.at(last_time_);
  for_each([&](const Output& output) { output.describe(status); });
  if (const std::string fault = encoder_ ? encoder_->fault() : ""; !fault.empty()) {
    status.faults.push_back({"NO ENCODER", fault});
  }
  for (const Entry& entry : entries_) {
    const std::string fault = entry.output.fault();
    if (!fault.empty()) status.faults.push_back({entry.alarm, fault});
  }
  return status;
}

void Outputs::request_keyframe() {
  if (encoder_) encoder_->with(std::mem_fn(&Encoder::request_keyframe));
}

void Outputs::alert(const std::string& text) {
  for_each([&](Output& output) { output.take_alert(text); });
}

int Outputs::mark() {
  int id = 0;
  for_each([&](Output& output) { id = std::max(id, output.take_mark()); });
  return id;
}

}  // namespace tpu::feed
