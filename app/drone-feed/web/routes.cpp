// The part that serves the pilot's page: its routes, and what they ask of the program.
#include "app/drone-feed/flight/telemetry/telemetry.h"
#include "app/drone-feed/search/map_files.h"
#include "app/drone-feed/web/api.h"
#include "app/drone-feed/web/fragments.h"
#include "app/drone-feed/web/http_server.h"
#include "app/drone-feed/web/listeners.h"
#include "app/drone-feed/web/video_viewers.h"
#include "plugins/vision/text.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

constexpr auto kEventInterval = 500ms, kSpaceInterval = 5000ms;
/// A page with no video listens too, and a dead link keeps its place for a while.
constexpr size_t kListenersPerViewer = 4;

/// Takes the prefix off the path, if it is there.
bool strip(std::string& path, std::string_view prefix) {
  if (!path.starts_with(prefix)) return false;
  path.erase(0, prefix.size());
  return true;
}

/// 0 for any other text.
int whole_number(std::string_view text) { return vision::parse_number(text).value_or(0); }

/// Only what is on the disk gets 200.
Reply unsaved(const std::string& body, const std::string& warning) {
  return {.status = 202, .body = with_warning(body, warning)};
}

Reply from_disk(std::function<Reply()> read) {
  return {.later = std::move(read), .uses_disk = true};
}

Reply file_reply(std::shared_ptr<OpenFile> file, const std::string& name,
                 const std::string& save_as) {
  if (!file) return refusal(404, "there is no such file. It may have been deleted to make room");
  return {.type = media_type(name), .save_as = save_as, .file = std::move(file)};
}

Reply run_file(const Runs& runs, int run, const std::string& name) {
  const bool is_shown = name == kReportFile || name.ends_with(".jpg");
  const std::string save_as = is_shown ? "" : runs.path_of(run).filename().string() + '-' + name;
  return from_disk([=] { return file_reply(runs.open(run, name), name, save_as); });
}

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
  Routes(const Settings& settings, Frames& frames, const Telemetry& telemetry, Logbook& logbook,
         Controls& controls, LiveSettings& live, const StatusReader& status);

  void describe(Status& status) const override { status.viewers += viewers_.count(); }

 private:
  Reply get(std::string path, const std::string& last_event);
  Reply post(std::string path, const std::string& body);
  Reply judge(const std::string& run, const std::string& number, Verdict verdict);
  Reply once_saved(int id);
  Reply watch_video();
  Reply listen(const std::string& last_event);
  Reply map_file(const std::string& name, std::string (*write)(const RunRecord&), bool is_download);
  Reply picture(const std::string& name);
  Reply change_settings(const SettingsChange& request);
  PageSettings settings() const;
  std::string status() const;
  void tick();
  void measure_space();

  Frames& frames_;
  const Telemetry& telemetry_;
  Logbook& logbook_;
  Controls& controls_;
  LiveSettings& live_;
  const StatusReader& status_;
  const Runs runs_;
  const Recordings recordings_;
  const size_t most_viewers_;
  std::optional<uint64_t> free_bytes_;
  VideoViewers viewers_{most_viewers_, frames_};
  Listeners listeners_{logbook_};
  HttpServer server_;
  Watch ticker_ = watch_interval(kEventInterval, [this] { tick(); });
  Watch space_timer_;
};

Routes::Routes(const Settings& settings, Frames& frames, const Telemetry& telemetry,
               Logbook& logbook, Controls& controls, LiveSettings& live, const StatusReader& status)
    : frames_(frames),
      telemetry_(telemetry),
      logbook_(logbook),
      controls_(controls),
      live_(live),
      status_(status),
      runs_{settings.get<SightingSettings>().folder},
      recordings_{settings.get<RecordSettings>().folder},
      most_viewers_(settings.get<WebSettings>().max_viewers),
      server_(settings.get<WebSettings>(), [this](const Request& request) {
        return request.is_post ? post(request.path, request.body)
                               : get(request.path, request.last_event);
      }) {
  // The page explains a missing picture, so it is announced without waiting for one.
  say("Page:      ", page_url(server_.address()),
      server_.address().is_any() ? ", and at this machine's other addresses" : "");
  if (!runs_.folder.empty() || !recordings_.folder.empty()) {
    space_timer_ = watch_interval(kEventInterval, [this] { measure_space(); });
  }
}

Reply Routes::get(std::string path, const std::string& last_event) {
  if (path == "/api/status") return {.body = status()};
  if (path == "/api/events") return listen(last_event);
  if (path == "/api/video") return watch_video();
  if (path == "/api/sightings") return map_file("sightings.geojson", to_geojson, false);
  if (path == "/api/sightings.geojson") return map_file("sightings.geojson", to_geojson, true);
  if (path == "/api/sightings.kml") return map_file("sightings.kml", to_kml, true);
  if (path == "/api/sightings.gpx") return map_file("sightings.gpx", to_gpx, true);
  if (strip(path, "/api/pictures/")) return picture(path);
  if (path == "/api/files") {
    return from_disk([runs = runs_, recordings = recordings_] {
      return Reply{.body = files_json(runs, recordings)};
    });
  }
  if (strip(path, "/runs/")) {
    const size_t end = path.find('/');
    return run_file(runs_, whole_number(path.substr(0, end)), path.substr(end + 1));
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

Reply Routes::post(std::string path, const std::string& body) {
  if (path == "/api/settings") return change_settings(parse_settings(body, live_.values()));
  if (path == "/api/mark") {
    if (const int id = controls_.mark()) return once_saved(id);
    return refusal(409, "a mark is not kept: give --sightings, or a folder under [sightings]");
  }
  constexpr std::string_view kWithin = "/sightings/";
  if (strip(path, "/api/sightings/"))
    return judge(listeners_.run_name(), path, parse_verdict(body));
  if (const size_t end = strip(path, "/api/runs/") ? path.find(kWithin) : path.npos;
      end != path.npos) {
    return judge(path.substr(0, end), path.substr(end + kWithin.size()), parse_verdict(body));
  }
  return refusal(404, "there is nothing to post to here");
}

Reply Routes::judge(const std::string& run, const std::string& number, Verdict verdict) {
  const Reply unknown =
      refusal(404, "there is no such sighting. It may have turned out to be an earlier one");
  const int id = whole_number(number), run_number = whole_number(run);
  if (run == listeners_.run_name() || (run_number && run_number == logbook_.run_number())) {
    return logbook_.judge(id, verdict) ? once_saved(id) : unknown;
  }
  if (!run_number || runs_.folder.empty()) {
    return refusal(404, "that run has ended, and was not kept");
  }
  return from_disk([=, runs = runs_] {
    try {
      return runs.judge(run_number, id, verdict) ? Reply{.body = "{}"} : unknown;
    } catch (const Error& error) {
      return refusal(503, error.what());
    }
  });
}

Reply Routes::once_saved(int id) {
  if (runs_.folder.empty()) {
    return unsaved("{}", "it is only in memory, as no folder is set for sightings");
  }
  return {.awaited = [this, id](bool is_overdue) -> std::optional<Reply> {
    if (logbook_.is_saved(id)) return Reply{.body = "{}"};
    if (!is_overdue) return std::nullopt;
    return unsaved("{}", "it is only in memory for now. Download this run under Files");
  }};
}

Reply Routes::watch_video() {
  if (!viewers_.make_room()) {
    return refusal(503, concat("every place is taken, as web.max_viewers is ", most_viewers_,
                               ". Close the page on another device"));
  }
  return {.type = kVideoType, .stream = [this](Owned<GSocket> socket) {
            viewers_.add(std::move(socket));
            frames_.wants_keyframe = true;
          }};
}

Reply Routes::listen(const std::string& last_event) {
  if (listeners_.count() >= kListenersPerViewer * most_viewers_) tick();
  if (listeners_.count() >= kListenersPerViewer * most_viewers_) {
    return refusal(503, "too many pages are open. Close one, or raise web.max_viewers");
  }
  return {.type = "text/event-stream", .stream = [this, last_event](Owned<GSocket> socket) {
            listeners_.add(std::move(socket), last_event);
            tick();
          }};
}

// From memory, as the files on the disk are some seconds behind a verdict.
Reply Routes::map_file(const std::string& name, std::string (*write)(const RunRecord&),
                       bool is_download) {
  Logbook::Cursor whole;
  return {.later = [=, run = std::make_shared<RunRecord>(logbook_.read(whole))] {
    return Reply{.type = media_type(name), .body = write(*run), .save_as = is_download ? name : ""};
  }};
}

Reply Routes::picture(const std::string& name) {
  const int id = whole_number(name.substr(0, name.find_first_of("-.")));
  const std::string file = "pictures/" + name;
  if (const PhotoPtr photo = logbook_.recent_photo(id)) {
    if (file == crop_file(id)) return {.type = media_type(name), .body = photo->crop};
    if (file == surroundings_file(id))
      return {.type = media_type(name), .body = *photo->surroundings};
  }
  return run_file(runs_, logbook_.run_number(), file);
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
  if (!recordings_.folder.empty()) present.record = controls_.recording;
  return present;
}

std::string Routes::status() const {
  return status_json(status_(), {frames_.delivered, logbook_.run_number(),
                                 telemetry_.at(frames_.last_time()), settings(), free_bytes_});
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
void plan_part<"page">(Plan& plan, Frames& frames, Telemetry& telemetry, Logbook& logbook,
                       Controls& controls, LiveSettings& live, const StatusReader& status) {
  const auto web = plan.declare<WebSettings>();
  if (!web.listen) return;
  web.check(*web.listen, "[web]", "the page", "watch, and change the settings");
  if (plan.mode == Mode::kSinglePass) return warn(kOnceIsNotLive);
  const auto open = [&, settings = plan.settings] {
    return std::make_unique<Routes>(settings, frames, telemetry, logbook, controls, live, status);
  };
  plan.facts.needs_encoder = plan.facts.needs_telemetry = true;
  plan.add(
      {.tag = "page",
       .name = "the page",
       .summary = concat("Serves the page at http://", web.listen->text(), "/ ", web.in_words()),
       .open = open});
}

}  // namespace tpu::feed
