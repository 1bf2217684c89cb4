// The part that serves the pilot's page: its routes, and what they ask of the program.
#include "app/drone-feed/flight/telemetry/telemetry.h"
#include "app/drone-feed/web/api.h"
#include "app/drone-feed/web/fragments.h"
#include "app/drone-feed/web/http_server.h"
#include "app/drone-feed/web/listeners.h"
#include "app/drone-feed/web/search_routes.h"
#include "app/drone-feed/web/video_viewers.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

constexpr auto kEventInterval = 500ms, kSpaceInterval = 5000ms;
/// A page with no video listens too, and a dead link keeps its place for a while.
constexpr size_t kListenersPerViewer = 4;

/// On the fullest of the folders' disks.
std::optional<uint64_t> free_bytes(const std::vector<std::filesystem::path>& folders) {
  std::optional<uint64_t> least;
  for (const std::filesystem::path& folder : folders) {
    std::error_code missing;
    const auto disk = std::filesystem::space(folder, missing);
    if (missing || disk.capacity == 0) continue;
    least = std::min<uint64_t>(least.value_or(UINT64_MAX), disk.available);
  }
  return least;
}

std::string page_url(const Endpoint& server) {
  return concat("http://", (server.is_any() ? Endpoint{"127.0.0.1", server.port} : server).text(),
                '/');
}

class Routes final : public Part {
 public:
  Routes(const Settings& settings, bool is_review, Frames& frames, const Telemetry& telemetry,
         Searches& searches, Controls& controls, LiveSettings& live, const StatusReader& status);

  void describe(Status& status) const override { status.viewers += viewers_.count(); }

 private:
  Reply get(const Request& request);
  Reply post(const Request& request);
  Reply watch_video();
  Reply listen(const Request& request);
  Reply change_settings(const SettingsChange& request);
  PageSettings settings() const;
  std::string status() const;
  void tick();
  void measure_space();

  const bool is_review_;
  Frames& frames_;
  const Telemetry& telemetry_;
  Searches& searches_;
  Controls& controls_;
  LiveSettings& live_;
  const StatusReader& status_;
  const Runs runs_;
  const Recordings recordings_;
  const size_t most_viewers_;
  std::optional<uint64_t> free_bytes_;
  VideoViewers viewers_{most_viewers_, frames_};
  const SearchRoutes search_routes_{searches_, runs_, controls_, is_review_};
  Listeners listeners_{searches_, is_review_};
  HttpServer server_;
  Watch ticker_ = watch_interval(kEventInterval, [this] { tick(); });
  Watch space_timer_;
};

Routes::Routes(const Settings& settings, bool is_review, Frames& frames, const Telemetry& telemetry,
               Searches& searches, Controls& controls, LiveSettings& live,
               const StatusReader& status)
    : is_review_(is_review),
      frames_(frames),
      telemetry_(telemetry),
      searches_(searches),
      controls_(controls),
      live_(live),
      status_(status),
      runs_{settings.get<SightingSettings>().folder},
      recordings_{settings.get<RecordSettings>().folder},
      most_viewers_(settings.get<WebSettings>().max_viewers),
      server_(settings.get<WebSettings>(), [this](const Request& request) {
        return request.is_post ? post(request) : get(request);
      }) {
  // The page explains a missing picture, so it is announced without waiting for one.
  say("Page:      ", page_url(server_.address()),
      server_.address().is_any() ? ", and at this machine's other addresses" : "");
  if (!runs_.folder.empty() || !recordings_.folder.empty()) {
    space_timer_ = watch_interval(kEventInterval, [this] { measure_space(); });
  }
}

Reply Routes::get(const Request& request) {
  std::string path = request.path;
  if (path == "/api/status") return {.body = status()};
  if (path == "/api/events") return listen(request);
  if (path == "/api/video") return watch_video();
  if (std::optional<Reply> reply = search_routes_.get(request)) return *reply;
  if (path == "/api/files") {
    return from_disk([runs = runs_, recordings = recordings_] {
      return Reply{.body = files_json(runs, recordings)};
    });
  }
  if (strip(path, "/recordings/")) {
    return from_disk(
        [path, recordings = recordings_] { return file_reply(recordings.open(path), path, path); });
  }
  if (path == "/") path = "/index.html";
  const std::string_view file = strip(path, "/") ? page_file(path) : "";
  if (file.empty()) return refusal(404, "there is nothing to get here. The page is at /");
  return {.type = media_type(path), .body = std::string(file)};
}

Reply Routes::post(const Request& request) {
  if (request.path == "/api/settings") {
    if (is_review_) return refusal(409, "there is nothing to set under --review");
    return change_settings(parse_settings(request.body, live_.values()));
  }
  return search_routes_.post(request).value_or(refusal(404, "there is nothing to post to here"));
}

Reply Routes::watch_video() {
  if (is_review_) return refusal(409, "there is no video under --review");
  if (!viewers_.make_room()) {
    return refusal(503, concat("every place is taken, as web.max_viewers is ", most_viewers_,
                               ". Close the page on another device"));
  }
  return {.type = kVideoType, .stream = [this](Subscriber subscriber) {
            viewers_.add(std::move(subscriber));
            frames_.wants_keyframe = true;
          }};
}

Reply Routes::listen(const Request& request) {
  if (listeners_.count() >= kListenersPerViewer * most_viewers_) tick();
  if (listeners_.count() >= kListenersPerViewer * most_viewers_) {
    return refusal(503, "too many pages are open. Close one, or raise web.max_viewers");
  }
  const Listeners::Interest interest{request.query.contains("search"), nullptr, request.last_event};
  return search_routes_.with_search(request, [this, interest](const SearchPtr& search) -> Reply {
    return {.type = "text/event-stream", .stream = [this, interest, search](Subscriber subscriber) {
              listeners_.add(std::move(subscriber),
                             {interest.wants_search, search, interest.last_event});
              tick();
            }};
  });
}

Reply Routes::change_settings(const SettingsChange& request) {
  if (request.record && recordings_.folder.empty()) {
    return refusal(409, "there is nowhere to record: give --record, or a folder under [record]");
  }
  const std::shared_future<void> outcome =
      live_.change(request.values, [request, &controls = controls_] {
        // Like a ground station, the page overrules a switch on the radio until that is moved
        // again.
        if (request.values.contains("overlay.style")) controls.boxes = true;
        if (request.record) controls.recording = *request.record;
      });
  return {.awaited = [this, outcome, request](bool is_overdue) -> std::optional<Reply> {
    if (outcome.wait_for(0s) != std::future_status::ready) return std::nullopt;
    Reply reply = reply_of([&] {
      outcome.get();
      return Reply{.body = settings_json(settings())};
    });
    if (reply.status != 200 || request.record != true || status_().recording) return reply;
    if (!is_overdue) return std::nullopt;
    return unsaved(reply.body, "nothing has been recorded yet. The Health panel may say why");
  }};
}

PageSettings Routes::settings() const {
  PageSettings present{live_.values()};
  for (auto& [key, value] : present.values) {
    if (key->name == "overlay.style" && !controls_.boxes) value = "none";
  }
  if (!recordings_.folder.empty() && !is_review_) present.record = controls_.recording;
  return present;
}

std::string Routes::status() const {
  return status_json(status_(), {frames_.delivered, searches_.run()->run_number(),
                                 telemetry_.at(frames_.last_time()), settings(), free_bytes_,
                                 server_.has_password()});
}

void Routes::tick() {
  viewers_.sweep();
  if (listeners_.count() == 0) return;
  const auto aircraft = telemetry_.at(frames_.last_time()).position;
  listeners_.tell(status(), aircraft ? std::optional(aircraft->place) : std::nullopt);
}

void Routes::measure_space() {
  space_timer_.reset();
  const auto measured = std::make_shared<std::optional<uint64_t>>();
  in_background(
      [measured, folders = std::vector{runs_.folder, recordings_.folder}] {
        *measured = free_bytes(folders);
      },
      [this, measured] {
        free_bytes_ = *measured;
        space_timer_ = watch_interval(kSpaceInterval, [this] { measure_space(); });
      });
}

}  // namespace

template <>
void plan_part<"page">(Plan& plan, Frames& frames, Telemetry& telemetry, Searches& searches,
                       Controls& controls, LiveSettings& live, const StatusReader& status) {
  const auto web = plan.declare<WebSettings>();
  if (!web.listen) return;
  web.check(*web.listen, "[web]", "the page", "watch, and change the settings");
  if (plan.mode == Mode::kSinglePass) return warn(kOnceIsNotLive);
  const auto open = [&, settings = plan.settings, is_review = plan.facts.is_review] {
    return std::make_unique<Routes>(settings, is_review, frames, telemetry, searches, controls,
                                    live, status);
  };
  plan.facts.needs_encoder = plan.facts.needs_telemetry = true;
  plan.add(
      {.tag = "page",
       .name = "the page",
       .summary = concat("Serves the page at http://", web.listen->text(), "/ ", web.in_words()),
       .open = open});
}

}  // namespace tpu::feed
