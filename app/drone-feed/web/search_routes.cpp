#include "app/drone-feed/web/search_routes.h"

#include <algorithm>

#include "app/drone-feed/search/bundle.h"
#include "app/drone-feed/search/map_files.h"
#include "app/drone-feed/web/api.h"
#include "plugins/vision/text.h"

namespace tpu::feed {
namespace {

using Writer = std::string (*)(const Findings&);

constexpr const char* kNoFolder = "it is only in memory, as no folder is set for sightings";

/// 0 for any other text.
int whole_number(std::string_view text) { return vision::parse_number(text).value_or(0); }

/// Null for another ending.
Writer map_writer(std::string_view ending) {
  return ending == "geojson" ? to_geojson
         : ending == "kml"   ? to_kml
         : ending == "gpx"   ? to_gpx
                             : nullptr;
}

/// An Error is then the disk's fault, and not the request's.
Reply reading_runs(std::function<Reply()> read) {
  return from_disk([read = std::move(read)] {
    try {
      return read();
    } catch (const Error& error) {
      return refusal(503, concat("that run cannot be read: ", error.what()));
    }
  });
}

/// The journal is what counts, but the reply waits a while for the map files too.
Reply once_saved(std::vector<LogbookPtr> runs, int id) {
  return {.awaited = [id, runs = std::move(runs)](bool is_overdue) -> std::optional<Reply> {
    const bool is_saved = std::ranges::all_of(runs, [id](auto& run) { return run->is_saved(id); });
    const bool is_mapped =
        std::ranges::all_of(runs, [id](auto& run) { return run->is_mapped(id); });
    if (is_saved && (is_mapped || is_overdue)) return Reply{.body = "{}"};
    if (!is_overdue) return std::nullopt;
    return unsaved("{}", "it is only in memory for now. Download the search under Files");
  }};
}

Reply verdict_reply(Searches& searches, const std::string& run, int id, Verdict verdict,
                    bool is_kept) {
  std::vector<LogbookPtr> judged = searches.judge(run, id, verdict);
  if (judged.empty())
    return refusal(404, "there is no such sighting. It may have turned out to be an earlier one");
  return is_kept ? once_saved(std::move(judged), id) : unsaved("{}", kNoFolder);
}

Reply bundle_reply(const Search& search, const Runs& runs) {
  const auto bundle = std::make_shared<const Bundle>(search, runs);
  const std::string name = bundle->name() + ".zip";
  return {
      .type = media_type(name),
      .save_as = name,
      .download = Download{bundle->size(), bundle->tag(), std::bind_front(&Bundle::write, bundle)}};
}

}  // namespace

Reply SearchRoutes::with_search(const Request& request,
                                const std::function<Reply(const SearchPtr&)>& answer) const {
  const auto asked = request.query.find("search");
  if (asked == request.query.end() || asked->second == "present") return answer(nullptr);
  if (const SearchPtr known = searches_->holding(asked->second)) return answer(known);
  return reading_runs(
      [answer, run = whole_number(asked->second), searches = searches_, runs = runs_] {
        const SearchPtr search = searches->open(runs, run);
        return search ? answer(search) : refusal(404, "there is no such run");
      });
}

// From memory, so they also hold what a failed disk lacks.
Reply SearchRoutes::search_file(const Request& request, const std::string& ending) const {
  const auto make = [ending, runs = runs_](const SearchPtr& search, bool is_named) -> Reply {
    if (ending == "zip") return from_disk([=] { return bundle_reply(*search, runs); });
    return {.later = [=] {
      const std::string name = "search." + ending;
      const Writer write = map_writer(ending);
      Findings findings = search->findings(write ? "runs/" : "../runs/");
      if (is_named) findings.map_files += "?search=" + search->runs.front()->name();
      return Reply{.type = media_type(name),
                   .body = write ? write(findings) : to_report(findings),
                   .save_as = write ? name : ""};
    }};
  };
  return with_search(request, [make, present = searches_->present()](const SearchPtr& named) {
    return make(named ? named : present, named != nullptr);
  });
}

Reply SearchRoutes::run_file(const std::string& run, const std::string& name) const {
  const int number = whole_number(run);
  const std::string known_as = number ? std::to_string(number) : run;
  std::string picture = name;
  if (const SearchPtr search = searches_->holding(known_as);
      search && strip(picture, "pictures/")) {
    const int id = whole_number(picture.substr(0, picture.find_first_of("-.")));
    if (const PhotoPtr photo = search->run_named(known_as)->recent_photo(id)) {
      if (name == crop_file(id)) return {.type = media_type(name), .body = photo->crop};
      if (name == surroundings_file(id))
        return {.type = media_type(name), .body = *photo->surroundings};
    }
  }
  const bool is_shown = name == kReportFile || name.ends_with(".jpg");
  const std::string save_as = is_shown ? "" : run_folder_name(number) + '-' + name;
  return from_disk(
      [=, runs = runs_] { return file_reply(runs.open(number, name), name, save_as); });
}

std::optional<Reply> SearchRoutes::get(const Request& request) const {
  std::string path = request.path;
  const LogbookPtr run = searches_->present()->runs.back();
  if (strip(path, "/api/pictures/")) return run_file(run->name(), "pictures/" + path);
  if (strip(path, "/runs/")) {
    const size_t end = path.find('/');
    return run_file(path.substr(0, end), path.substr(end + 1));
  }
  if (strip(path, "/api/search.") && (map_writer(path) || path == "zip" || path == "html"))
    return search_file(request, path);
  path = request.path;
  const bool is_download = strip(path, "/api/sightings.");
  const std::string ending = path == "/api/sightings" ? "geojson" : is_download ? path : "";
  if (!map_writer(ending)) return std::nullopt;
  return Reply{.later = [=] {
    Logbook::Cursor whole;
    const std::string name = "sightings." + ending;
    return Reply{.type = media_type(name),
                 .body = map_writer(ending)(findings_of(run->read(whole))),
                 .save_as = is_download ? name : ""};
  }};
}

std::optional<Reply> SearchRoutes::post(const Request& request) const {
  constexpr std::string_view kWithin = "/sightings/";
  std::string path = request.path;
  if (path == "/api/mark") return mark();
  if (path == "/api/search") return begin_search();
  if (strip(path, "/api/sightings/")) {
    return judge(searches_->present()->runs.back()->alias(), whole_number(path),
                 parse_verdict(request.body));
  }
  const size_t end = strip(path, "/api/runs/") ? path.find(kWithin) : path.npos;
  if (end == path.npos) return std::nullopt;
  return judge(path.substr(0, end), whole_number(path.substr(end + kWithin.size())),
               parse_verdict(request.body));
}

Reply SearchRoutes::judge(const std::string& run, int id, Verdict verdict) const {
  const int number = whole_number(run);
  const std::string name = number ? std::to_string(number) : run;
  const bool is_kept = !runs_.folder.empty();
  if (searches_->holding(name)) return verdict_reply(*searches_, name, id, verdict, is_kept);
  if (!number || !is_kept) return refusal(404, "that run has ended, and was not kept");
  return reading_runs([=, searches = searches_, runs = runs_] {
    const SearchPtr held = searches->open(runs, number);
    return verdict_reply(*searches, name, id, verdict, true);
  });
}

Reply SearchRoutes::mark() const {
  if (is_review_) return refusal(409, "there is no view to mark under --review");
  if (const int id = controls_.mark()) return once_saved({searches_->run()}, id);
  return refusal(409, "a mark is not kept: give --sightings, or a folder under [sightings]");
}

Reply SearchRoutes::begin_search() const {
  if (is_review_) return refusal(409, "nothing is flown under --review, so no search can begin");
  searches_->begin_another();
  if (runs_.folder.empty()) return unsaved("{}", kNoFolder);
  return {.awaited = [run = searches_->run()](bool is_overdue) -> std::optional<Reply> {
    if (run->has_journal()) return Reply{.body = "{}"};
    if (!is_overdue) return std::nullopt;
    return unsaved("{}",
                   "it is only in memory for now, so a restart would go on with the last search");
  }};
}

}  // namespace tpu::feed
