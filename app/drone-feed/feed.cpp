#include "app/drone-feed/feed.h"

#include <algorithm>
#include <set>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/check.h"
#include "app/drone-feed/config/keys.h"
#include "app/drone-feed/video/plans.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

constexpr auto kTick = 200ms;
constexpr auto kStatusInterval = 500ms;
/// After this, the picture starts without the parts that are slow to open.
constexpr auto kOpeningTime = 2s;
/// With the log's own allowance, a signal is obeyed within two seconds.
constexpr Nanoseconds kStopAfterSignal = 1500ms, kStopAfterDuration = 8s;

/// Gives the settings back if the source is there, or is to be waited for.
Settings with_source(Settings settings) {
  if (!settings.source.wait) Source::check(settings);
  return settings;
}

Fatal fatal_for_stages(const Settings& settings) {
  return settings.source.wait ? Fatal::kNone : Fatal::kAll;
}

std::set<std::string> changed_keys(const Settings& before, const Settings& after) {
  std::vector<std::pair<std::string, std::string>> entries;
  std::set_symmetric_difference(before.given.begin(), before.given.end(), after.given.begin(),
                                after.given.end(), std::back_inserter(entries));
  std::set<std::string> keys;
  for (const auto& entry : entries) keys.insert(entry.first);
  return keys;
}

Properties live_values(const Settings& settings) {
  const Properties inference = inference_properties(settings);  // the demo has other defaults
  Properties values;
  for (const Key& key : all_keys()) {
    if (!key.live) continue;
    values[key.name] = settings.given.contains(key.name)  ? settings.given.at(key.name)
                       : inference.contains(key.property) ? inference.at(key.property)
                                                          : key.unset;
  }
  return values;
}

// Loading the model takes a Zero too long to do for a value that cannot be wrong.
bool needs_model_check(const std::string& key) {
  return key.starts_with("inference.") && key != "inference.threshold";
}

Settings with_values(Settings settings, const Properties& values) {
  for (const auto& [key, value] : values) set_key(settings, key, value);
  return settings;
}

}  // namespace

Feed::Feed(CommandLine line, Settings settings)
    : line_(std::move(line)),
      settings_(with_source(std::move(settings))),
      live_settings_(live_values(settings_)),
      outputs_(settings_, std::bind_front(&Feed::request_change, this)),
      annotator_("inference", fatal_for_stages(settings_), [this] { return make_annotator(); }),
      source_("the source", fatal_for_stages(settings_),
              [this, settings = settings_] {
                return std::make_unique<Source>(settings,
                                                std::bind_front(&Feed::on_captured, this));
              }),
      reloader_("reloading", Fatal::kAll, std::make_unique<Part>) {
  if (settings_.source.wait) {
    bypass_ = std::make_unique<Pipeline>(
        "bypass", plan_bypass(settings_),
        Pipeline::Handlers{.on_frame = [this](Frame frame) { outputs_.push(std::move(frame)); }});
    bypass_->start();
  }
  annotator_.start();
  if (!line_.origin.file.empty() || settings_.web.listen) reloader_.start();
  start_when_ready();
}

std::unique_ptr<Annotator> Feed::make_annotator() {
  const auto latest = [this] {
    const std::lock_guard lock(settings_mutex_);
    return settings_;
  };
  while (true) {
    const Settings settings = latest();
    // A mistake that is retried must not have the Coral opened and closed each time.
    if (annotator_.has_tried()) check_model(settings);
    auto annotator =
        std::make_unique<Annotator>(settings, std::bind_front(&Outputs::show_clean, &outputs_),
                                    [this](Frame frame) { outputs_.push(std::move(frame)); });
    if (latest().given == settings.given) return annotator;
  }
}

// Waiting for the others means that they miss no frame, and that a mistake is found before one.
void Feed::start_when_ready() {
  ticker_ = watch_interval(5ms, [this, deadline = uptime() + kOpeningTime] {
    const bool late = uptime() > deadline;
    if (!(outputs_.have_tried() || late) || !(annotator_.has_tried() || (late && bypass_))) return;
    update_status();
    source_.start();
    ticker_ = watch_interval(kTick, [this] { tick(); });
  });
}

void Feed::on_captured(Frame frame, Nanoseconds into_video) {
  outputs_.telemetry().note_frame(frame.time(), into_video);
  ++captured_frames_;
  const auto annotate = [&](Annotator& annotator) { annotator.push(std::move(frame)); };
  if (!annotator_.with(annotate) && bypass_) bypass_->push(std::move(frame));
}

void Feed::tick() {
  if (reload_due_) reload();
  update_no_signal();
  update_boxes();
  if (uptime() >= status_due_) update_status();
  if (outputs_.delivered() > 0) announce();
  // "No signal" counts as working unless a restart might bring the camera back.
  bool stuck = false;
  source_.with([&](const Source& source) { stuck = source.is_stuck(); });
  if (!stuck) notifier_.report_frames(outputs_.delivered());
}

void Feed::announce() {
  const bool first = !std::exchange(announced_, true);
  if (const auto video = first && !no_signal_ ? outputs_.status().video : std::nullopt) {
    source_.with([&](const Source& source) {
      say("Source:    ", source.name(), " (", video->width, 'x', video->height, ' ',
          GST_VIDEO_INFO_NAME(&*video), ", ", 1.0 * video->fps_n / video->fps_d, " fps)");
    });
  }
  if (!inference_announced_)
    inference_announced_ = annotator_.with(std::mem_fn(&Annotator::announce));
  if (first) {
    say("Encoder:   ", outputs_.encoder_name());
    notifier_.send("READY=1");
  }
  outputs_.announce();
  if (first && line_.duration_seconds > 0) {
    end_of_run_ = watch_interval(from_seconds(line_.duration_seconds), [this] {
      ran_its_time_ = true;
      Loop::main().quit();
    });
  }
}

bool Feed::has_no_signal() const {
  bool lost = source_.has_tried();
  source_.with([&](const Source& source) { lost = source.is_lost(); });
  return lost;
}

void Feed::update_no_signal() {
  if (!has_no_signal()) return no_signal_.reset();
  if (no_signal_) return;
  const Chain chain = plan_no_signal(settings_.camera, outputs_.status().video);
  const auto show = [this](Frame frame) {
    if (!has_no_signal()) return;
    frame.set_time(uptime());
    ++filler_frames_;
    outputs_.push(std::move(frame));
  };
  no_signal_ =
      std::make_unique<Pipeline>("no-signal picture", chain, Pipeline::Handlers{.on_frame = show});
  update_status();
  no_signal_->start();
}

// Hiding is repeated, as a reload or a new annotator brings the style back.
void Feed::update_boxes() {
  const bool hidden = !outputs_.controls().boxes;
  if (!std::exchange(boxes_hidden_, hidden) && !hidden) return;
  const Properties wanted = hidden ? Properties{{"style", "none"}} : settings_.overlay_properties;
  annotator_.post([wanted](Annotator& annotator) { annotator.restyle("style", wanted); });
}

Status Feed::refresh_status() {
  Status status;
  status.undervoltage = undervoltage_.is_set();
  status.has_signal = !no_signal_;
  status.captured = captured_frames_;
  status.no_signal = filler_frames_;
  status.bitrate_kbps = settings_.encoder.bitrate_kbps;
  status.live_settings = live_settings_;
  if (!outputs_.controls().boxes) status.live_settings["overlay.style"] = "none";
  std::string source_fault = source_.fault();
  source_.with([&](const Source& source) { source_fault = source.fault(); });
  if (!ticker_) status.inference = outputs_.status().inference;  // the last, as the run has ended
  annotator_.with([&](const Annotator& annotator) { status.inference = annotator.stats(); });
  for (const std::string& text : {source_fault, annotator_.fault(), status.inference.problem}) {
    if (!text.empty()) status.faults.push_back({.text = text});
  }
  outputs_.publish(std::move(status));
  return outputs_.status();
}

void Feed::update_status() {
  status_due_ = uptime() + kStatusInterval;
  const Status status = refresh_status();
  if (status.undervoltage) warn(kUndervoltageWarning);
  // Nobody reads the log of an unattended run, so its first fault goes on the picture.
  const bool shows_fault = settings_.source.wait && !status.faults.empty();
  const Properties texts = {
      {"status", settings_.status_line ? status_line(status) : ""},
      {"banner", status.banner},
      {"warning", shows_fault ? printable(redact(status.faults[0].text)) : ""}};
  const auto write_on = [&](GstElement* overlay) {
    for (const auto& [name, text] : texts) set_property(overlay, name, text);
  };
  annotator_.with([&](const Annotator& annotator) { write_on(annotator.overlay()); });
  for (const Pipeline* stand_in : {no_signal_.get(), bypass_.get()}) {
    if (stand_in) write_on(stand_in->find("tpuoverlay"));
  }
}

void Feed::reload() {
  if (line_.origin.file.empty()) return warn("SIGHUP does nothing without --config");
  reload_due_ =
      !reloader_.post([this, origin = line_.origin, running = settings_](Part& /*unused*/) {
        try {
          const Settings fresh = load_settings(origin);
          check_reload(running, fresh, is_inferring());
          Loop::main().post([this, fresh] {
            const std::vector<std::string> applied = apply(fresh);
            say("Reloaded ", line_.origin.file.string(), ": applied ",
                applied.empty() ? "nothing" : join(applied, ", "));
          });
        } catch (const std::exception& error) {
          warn("keeping the settings that are in use: ", error.what());
        }
      });
}

std::future<Properties> Feed::request_change(const SettingsChange& wanted) {
  const auto outcome = std::make_shared<std::promise<Properties>>();
  std::future<Properties> future = outcome->get_future();
  Loop::main().post([this, wanted, outcome] {
    if (std::ranges::none_of(wanted.values, needs_model_check, &Properties::value_type::first))
      return change(wanted, *outcome);
    reloader_.post([this, wanted, outcome, running = settings_](Part& /*unused*/) {
      try {
        check_model(with_values(running, wanted.values));
        Loop::main().post([this, wanted, outcome] { change(wanted, *outcome); });
      } catch (const Error&) {
        outcome->set_exception(std::current_exception());
      }
    });
  });
  return future;
}

void Feed::change(const SettingsChange& wanted, std::promise<Properties>& outcome) {
  try {
    for (const std::string& key : apply(with_values(settings_, wanted.values))) {
      say("Changed:   ", key, " is now '", wanted.values.at(key), "'");
    }
    // Like a ground station, the page overrules a switch on the radio until that is moved again.
    if (wanted.values.contains("overlay.style")) outputs_.controls().boxes = true;
    if (wanted.record) outputs_.set_recording(*wanted.record);
    outcome.set_value(refresh_status().live_settings);
  } catch (const Error&) {
    outcome.set_exception(std::current_exception());
  }
}

std::vector<std::string> Feed::apply(const Settings& fresh) {
  std::vector<std::string> applied;
  const std::lock_guard lock(settings_mutex_);
  for (const std::string& key : changed_keys(settings_, fresh)) {
    if (!apply(key, fresh)) {
      warn(key, " takes effect only after a restart");
      continue;
    }
    applied.push_back(key);
    settings_.given.erase(key);
    if (fresh.given.contains(key)) settings_.given[key] = fresh.given.at(key);
  }
  live_settings_ = live_values(settings_);
  return applied;
}

bool Feed::apply(const std::string& key, const Settings& fresh) {
  const Key& known = *find_key(key);
  if (key == "encoder.bitrate_kbps") {
    settings_.encoder.bitrate_kbps = fresh.encoder.bitrate_kbps;
    outputs_.set_bitrate(fresh.encoder.bitrate_kbps);
  } else if (key == "overlay.status_line") {
    settings_.status_line = fresh.status_line;
  } else if (known.section() == "overlay") {
    settings_.overlay_properties = fresh.overlay_properties;
    annotator_.post([name = known.property, fresh](Annotator& annotator) {
      annotator.restyle(name, fresh.overlay_properties);
    });
  } else if (!known.property.empty()) {
    // An annotator that has failed takes every new setting at its next attempt.
    if (is_inferring() && !known.live) return false;
    copy_property(known.property, fresh.inference, settings_.inference);
    annotator_.post([name = known.property, fresh](Annotator& annotator) {
      annotator.update(name, inference_properties(fresh));
    });
    return true;
  }
  return known.live;
}

void Feed::print_counters() {
  const Status status = refresh_status();
  const InferenceStats& stats = status.inference;
  say("Counters:  captured=", status.captured, " no_signal=", status.no_signal,
      " delivered=", status.delivered, " inferences=", stats.inferences, " faults=", stats.faults,
      " recoveries=", stats.recoveries, " viewers=", status.viewers);
}

bool Feed::finish() {
  notifier_.send("STOPPING=1");
  const Nanoseconds allowance = ran_its_time_ ? kStopAfterDuration : kStopAfterSignal;
  const Nanoseconds deadline = uptime() + allowance;
  ticker_.reset();
  no_signal_.reset();
  reloader_.stop();
  source_.stop();
  source_.await_end(uptime() + allowance / 5);
  if (bypass_) bypass_->drain();
  refresh_status();
  annotator_.stop();
  annotator_.await_end(deadline - allowance * 2 / 5);
  bool ended = outputs_.finish(deadline);
  for (Supervisor* part : std::initializer_list<Supervisor*>{&source_, &annotator_, &reloader_}) {
    ended &= part->end_by(deadline);
  }
  return ended;
}

}  // namespace tpu::feed
