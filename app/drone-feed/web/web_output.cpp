// The output that serves the pilot's page: its routes, and what they ask of the program.
#include <charconv>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/outputs/output.h"
#include "app/drone-feed/search/map_files.h"
#include "app/drone-feed/search/store.h"
#include "app/drone-feed/web/api.h"
#include "app/drone-feed/web/background.h"
#include "app/drone-feed/web/fragments.h"
#include "app/drone-feed/web/http_server.h"
#include "app/drone-feed/web/listeners.h"
#include "app/drone-feed/web/page_files.h"
#include "app/drone-feed/web/video_viewers.h"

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

/// The number that the text starts with, or else 0.
int leading_number(const std::string& text) {
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// 0 for any other text.
int whole_number(const std::string& text) {
  return text.find_first_not_of("0123456789") == text.npos ? leading_number(text) : 0;
}

/// Only what is on the disk gets 200.
Reply unsaved(const std::string& body, const std::string& warning) {
  return {.status = 202, .body = with_warning(body, warning)};
}

Reply from_disk(std::function<Reply()> read) {
  return {.later = std::move(read), .uses_disk = true};
}

std::string page_url(const Endpoint& server) {
  return concat("http://", (server.is_any() ? Endpoint{"127.0.0.1", server.port} : server).text(),
                '/');
}

class WebOutput final : public Output {
 public:
  WebOutput(const Settings& settings, OutputHost& host);

  void take_encoded(const Frame& frame) override { viewers_.push(frame); }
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
  std::optional<bool> record_switch() const;
  std::string status() const;
  void tick();
  void measure_space();

  OutputHost& host_;
  const Archive archive_;
  const bool finds_sightings_;
  const size_t most_viewers_;
  std::optional<uint64_t> free_bytes_;
  VideoViewers viewers_{most_viewers_};
  Listeners listeners_{host_.logbook()};
  HttpServer server_;
  Watch ticker_ = watch_interval(kEventInterval, [this] { tick(); });
  Watch space_timer_;
};

WebOutput::WebOutput(const Settings& settings, OutputHost& host)
    : host_(host),
      archive_{settings.sightings.folder, settings.record.folder},
      finds_sightings_(settings.sightings.is_on()),
      most_viewers_(settings.web.max_viewers),
      server_(settings.web, [this](const Request& request) {
        return request.is_post ? post(request.path, request.body)
                               : get(request.path, request.last_event);
      }) {
  // The page explains a missing picture, so it is announced without waiting for one.
  say("Page:      ", page_url(server_.address()),
      server_.address().is_any() ? ", and at this machine's other addresses" : "");
  if (!archive_.runs_folder.empty() || !archive_.recordings_folder.empty()) {
    space_timer_ = watch_interval(kEventInterval, [this] { measure_space(); });
  }
}

Reply WebOutput::get(std::string path, const std::string& last_event) {
  if (path == "/api/status") return {.body = status()};
  if (path == "/api/events") return listen(last_event);
  if (path == "/api/video") return watch_video();
  if (path == "/api/sightings") return map_file("sightings.geojson", to_geojson, false);
  if (path == "/api/sightings.geojson") return map_file("sightings.geojson", to_geojson, true);
  if (path == "/api/sightings.kml") return map_file("sightings.kml", to_kml, true);
  if (path == "/api/sightings.gpx") return map_file("sightings.gpx", to_gpx, true);
  if (strip(path, "/api/pictures/")) return picture(path);
  if (path == "/api/files") {
    return from_disk([archive = archive_] { return Reply{.body = archive_json(archive)}; });
  }
  if (strip(path, "/runs/")) {
    return from_disk([archive = archive_, path] { return archive.run_file(path); });
  }
  if (strip(path, "/recordings/")) {
    return from_disk([archive = archive_, path] { return archive.recording(path); });
  }
  if (path == "/") path = "/index.html";
  const std::string_view file = strip(path, "/") ? page_file(path) : "";
  if (file.empty()) return refusal(404, "there is nothing to get here. The page is at /");
  return {.type = media_type(path), .body = std::string(file)};
}

Reply WebOutput::post(std::string path, const std::string& body) {
  if (path == "/api/settings") return change_settings(parse_settings(body));
  if (path == "/api/mark") {
    if (const int id = host_.mark()) return once_saved(id);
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

Reply WebOutput::judge(const std::string& run, const std::string& number, Verdict verdict) {
  const Reply unknown =
      refusal(404, "there is no such sighting. It may have turned out to be an earlier one");
  const int id = whole_number(number), run_number = whole_number(run);
  if (run == listeners_.run_name() || (run_number && run_number == host_.status().run_number)) {
    return host_.logbook().judge(id, verdict) ? once_saved(id) : unknown;
  }
  if (!run_number || archive_.runs_folder.empty()) {
    return refusal(404, "that run has ended, and was not kept");
  }
  return from_disk([=, path = run_path(archive_.runs_folder, run_number)] {
    try {
      return judge_stored(path, id, verdict) ? Reply{.body = "{}"} : unknown;
    } catch (const Error& error) {
      return refusal(503, error.what());
    }
  });
}

Reply WebOutput::once_saved(int id) {
  if (archive_.runs_folder.empty()) {
    return unsaved("{}", "it is only in memory, as no folder is set for sightings");
  }
  return {.awaited = [this, id](bool is_overdue) -> std::optional<Reply> {
    if (host_.logbook().is_saved(id)) return Reply{.body = "{}"};
    if (!is_overdue) return std::nullopt;
    return unsaved("{}", "it is only in memory for now. Download this run under Files");
  }};
}

Reply WebOutput::watch_video() {
  if (!viewers_.make_room()) {
    return refusal(503, concat("every place is taken, as web.max_viewers is ", most_viewers_,
                               ". Close the page on another device"));
  }
  return {.type = kVideoType, .stream = [this](Owned<GSocket> socket) {
            viewers_.add(std::move(socket));
            host_.request_keyframe();
          }};
}

Reply WebOutput::listen(const std::string& last_event) {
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
Reply WebOutput::map_file(const std::string& name, std::string (*write)(const RunRecord&),
                          bool is_download) {
  Logbook::Cursor whole;
  return {.later = [=, run = std::make_shared<RunRecord>(host_.logbook().read(whole))] {
    return Reply{.type = media_type(name), .body = write(*run), .save_as = is_download ? name : ""};
  }};
}

Reply WebOutput::picture(const std::string& name) {
  const int id = leading_number(name);
  const std::string file = "pictures/" + name;
  if (const PhotoPtr photo = host_.logbook().recent_photo(id)) {
    if (file == crop_file(id)) return {.type = media_type(name), .body = photo->crop};
    if (file == surroundings_file(id))
      return {.type = media_type(name), .body = *photo->surroundings};
  }
  return from_disk([archive = archive_, path = run_path("", host_.status().run_number) / file] {
    return archive.run_file(path);
  });
}

Reply WebOutput::change_settings(const SettingsChange& request) {
  if (request.record && !record_switch()) {
    return refusal(409, "there is nowhere to record: give --record, or a folder under [record]");
  }
  const std::optional<bool> record = request.record ? request.record : record_switch();
  const std::shared_future<Properties> outcome = host_.settings_changer()(request);
  const auto done = [outcome, record] {
    return Reply{.body = settings_json(outcome.get(), record)};
  };
  if (request.record != true) return {.later = done};
  return {.awaited = [this, outcome, done](bool is_overdue) -> std::optional<Reply> {
    if (outcome.wait_for(0s) != std::future_status::ready) return std::nullopt;
    Reply reply = reply_of(done);
    if (reply.status != 200 || host_.status().recording) return reply;
    if (!is_overdue) return std::nullopt;
    return unsaved(reply.body, "nothing has been recorded yet. The Health panel may say why");
  }};
}

std::optional<bool> WebOutput::record_switch() const {
  if (archive_.recordings_folder.empty()) return std::nullopt;
  return host_.controls().recording.load();
}

std::string WebOutput::status() const {
  return status_json(host_.status(), {finds_sightings_, record_switch(), free_bytes_});
}

void WebOutput::tick() {
  viewers_.sweep();
  if (listeners_.count() > 0) listeners_.tell(status());
}

void WebOutput::measure_space() {
  space_timer_.reset();
  const auto measured = std::make_shared<std::optional<uint64_t>>();
  in_background([measured, archive = archive_] { *measured = archive.free_bytes(); },
                [this, measured] {
                  free_bytes_ = *measured;
                  space_timer_ = watch_interval(kSpaceInterval, [this] { measure_space(); });
                });
}

}  // namespace

std::optional<OutputPlan> plan_web(const Settings& settings) {
  const WebSettings& web = settings.web;
  if (!web.listen) return std::nullopt;
  return OutputPlan{
      .name = "the page",
      .needs_encoder = true,
      .summary = concat("Serves the page at http://", web.listen->text(), "/ with ",
                        web.user.empty() ? "no" : "a", " password"),
      .open = [settings](OutputHost& host) { return std::make_unique<WebOutput>(settings, host); }};
}

}  // namespace tpu::feed
