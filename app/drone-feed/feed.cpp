#include "app/drone-feed/feed.h"

#include <algorithm>
#include <set>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/config/keys.h"
#include "app/drone-feed/plan/plans.h"
#include "app/drone-feed/service/advertised_uri.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

constexpr auto kTick = 200ms;
constexpr auto kStatusInterval = 500ms;

void announce_inference(const InferenceStats& stats) {
  if (stats.simulated) return say("Inference: a SIMULATED Coral; no real device is in use");
  if (stats.backend == "cpu") return say("Inference: on the CPU");
  say("Inference: a Coral on USB (", stats.device_state, ")");
}

void announce_rtsp(const Endpoint& server, const RtspSettings& settings) {
  say("Stream:    ", stream_url(server));
  const Endpoint local{server.is_any() ? "127.0.0.1" : server.host, server.port};
  say("Play with: ffplay -fflags nobuffer -flags low_delay -framedrop -probesize 32 "
      "-analyzeduration 0 ",
      stream_url(local));
  if (!settings.user.empty()) say("           with USER:PASSWORD@ before the address");
}

std::set<std::string> changed_keys(const Settings& before, const Settings& after) {
  std::vector<std::pair<std::string, std::string>> entries;
  std::set_symmetric_difference(before.given.begin(), before.given.end(), after.given.begin(),
                                after.given.end(), std::back_inserter(entries));
  std::set<std::string> keys;
  for (const auto& entry : entries) keys.insert(entry.first);
  return keys;
}

}  // namespace

Feed::Feed(CommandLine line, Settings settings)
    : line_(std::move(line)),
      settings_(std::move(settings)),
      source_(settings_, [this](Frame frame) { annotator_->push(std::move(frame)); }),
      snapshot_(line_.snapshot.empty() ? nullptr : std::make_unique<Snapshot>(line_.snapshot)),
      outputs_(settings_) {
  if (settings_.mavlink.links()) {
    mavlink_ = std::make_unique<MavlinkLink>(
        settings_.mavlink, [this](const auto& peer) { return describe_camera(peer); });
  }
  annotator_ = std::make_unique<Annotator>(
      settings_, [this](Frame frame) { on_picture(std::move(frame)); },
      [this](std::string_view json) { on_result(json); });
  ticker_ = watch_interval(kTick, [this] { tick(); });
  update_status();
  source_.open();
}

Feed::~Feed() { source_.close(); }

void Feed::on_picture(Frame frame) {
  if (snapshot_) snapshot_->offer(frame);
  outputs_.push(std::move(frame));
}

void Feed::on_result(std::string_view json) {
  outputs_.add_result(json);
  if (snapshot_) snapshot_->note_result(json);
}

void Feed::tick() {
  source_.tick();
  outputs_.tick();
  update_no_signal();
  if (uptime() >= status_due_) update_status();
  if (!announced_ && outputs_.delivered() > 0) announce();
  if (snapshot_) snapshot_->tick();
  // "No signal" counts as working only while a restart could not bring the camera back.
  if (!source_.is_stuck()) notifier_.report_frames(outputs_.delivered());
}

void Feed::announce() {
  announced_ = true;
  const auto video = outputs_.format();
  if (video && !source_.is_lost()) {
    say("Source:    ", source_.name(), " (", video->width, 'x', video->height, ' ',
        GST_VIDEO_INFO_NAME(&*video), ", ", 1.0 * video->fps_n / video->fps_d, " fps)");
  }
  announce_inference(annotator_->stats());
  const Encoder* encoder = outputs_.encoder();
  say("Encoder:   ", encoder ? to_string(encoder->recipe()) : "none is needed");
  if (settings_.udp) say("RTP:       to ", settings_.udp->text(), ", H.264 as payload 96");
  if (outputs_.recorder()) say("Recording: ", settings_.record.folder);
  if (outputs_.rtsp()) announce_rtsp(outputs_.rtsp()->endpoint(), settings_.rtsp);
  notifier_.send("READY=1");
  if (line_.duration_seconds > 0) {
    end_of_run_ = watch_interval(from_seconds(line_.duration_seconds), [] { quit_loop(); });
  }
}

void Feed::update_no_signal() {
  if (!source_.is_lost()) return no_signal_.reset();
  if (no_signal_) return;
  const CameraSettings& camera = settings_.camera;
  Chain chain = plan_no_signal(camera.width, camera.height, camera.fps);
  if (const auto last = outputs_.format()) {
    chain = plan_no_signal(last->width, last->height, std::clamp(last->fps_n / last->fps_d, 5, 30));
  }
  const auto show = [this](Frame frame) {
    if (!source_.is_lost()) return;
    frame.set_time(uptime());
    ++filler_frames_;
    outputs_.push(std::move(frame));
  };
  no_signal_ = std::make_unique<Pipeline>(
      "no-signal picture", chain,
      Pipeline::Handlers{.on_frame = show,
                         .on_error = [](const std::string& text) { fail(ErrorCode::kIo, text); }});
  no_signal_->start();
  status_due_ = {};
}

void Feed::update_status() {
  status_due_ = uptime() + kStatusInterval;
  const Alarms alarms{undervoltage_.is_set(),
                      outputs_.recorder() && !outputs_.recorder()->is_recording()};
  if (alarms.undervoltage)
    warn("the Pi's supply voltage is too low: check the regulator and wires");
  const std::string text = settings_.status_line ? status_line(annotator_->stats(), alarms) : "";
  annotator_->set_status(text);
  if (no_signal_) set_property(no_signal_->find("tpuoverlay"), "status", text);
}

mavlink::CameraState Feed::describe_camera(const std::optional<Endpoint>& peer) const {
  const RtspServer* rtsp = outputs_.rtsp();
  const auto video = outputs_.format();
  mavlink::CameraState state{
      .uptime_ms = static_cast<uint32_t>(uptime() / 1ms),
      .uri = advertised_uri(settings_, rtsp ? std::optional(rtsp->endpoint()) : std::nullopt, peer),
      .width = static_cast<uint16_t>(video ? video->width & ~1 : settings_.camera.width),
      .height = static_cast<uint16_t>(video ? video->height & ~1 : settings_.camera.height),
      .frame_rate = video ? 1.0F * video->fps_n / video->fps_d : settings_.camera.fps,
      .bits_per_second = 1000U * settings_.encoder.bitrate_kbps,
      .recording = outputs_.recorder() && outputs_.recorder()->is_recording()};
  if (state.uri.empty()) {
    warn(
        "MAVLink has no stream to advertise: a ground station cannot open one that is on "
        "loopback or needs a password. Add a UDP output, or set mavlink.uri");
  }
  return state;
}

bool Feed::apply(const std::string& key, const Settings& fresh) {
  const Key& known = *find_key(key);
  if (!known.live) return false;
  if (!known.property.empty()) {
    annotator_->update(known.property, inference_properties(fresh));
  } else if (key == "encoder.bitrate_kbps") {
    settings_.encoder.bitrate_kbps = fresh.encoder.bitrate_kbps;
    if (outputs_.encoder()) outputs_.encoder()->set_bitrate(fresh.encoder.bitrate_kbps);
  } else if (key == "overlay.status_line") {
    settings_.status_line = fresh.status_line;
  }
  settings_.given.erase(key);
  if (fresh.given.contains(key)) settings_.given[key] = fresh.given.at(key);
  return true;
}

void Feed::reload() {
  if (line_.origin.file.empty()) return warn("SIGHUP does nothing without --config");
  try {
    const Settings fresh = load_settings(line_.origin);
    std::vector<std::string> applied;
    for (const std::string& key : changed_keys(settings_, fresh)) {
      if (apply(key, fresh)) {
        applied.push_back(key);
      } else {
        warn(key, " takes effect only after a restart");
      }
    }
    say("Reloaded ", line_.origin.file.string(), ": applied ",
        applied.empty() ? "nothing" : join(applied, ", "));
  } catch (const Error& error) {
    warn("keeping the settings that are in use: ", error.what());
  }
}

void Feed::print_counters() const {
  const InferenceStats stats = annotator_->stats();
  say("Counters:  captured=", source_.frames(), " no_signal=", filler_frames_.load(),
      " delivered=", outputs_.delivered(), " inferences=", stats.inferences,
      " faults=", stats.faults, " recoveries=", stats.recoveries,
      " viewers=", outputs_.rtsp() ? outputs_.rtsp()->viewers() : 0);
}

void Feed::finish() {
  notifier_.send("STOPPING=1");
  ticker_.reset();
  source_.close();
  no_signal_.reset();
  annotator_->finish();
  outputs_.finish();
  if (snapshot_) snapshot_->finish();
  print_counters();
}

}  // namespace tpu::feed
