#pragma once

#include <list>
#include <sstream>

#include "app/drone-feed/search/journal.h"
#include "app/drone-feed/search/logbook.h"
#include "app/drone-feed/search/plan_view.h"
#include "app/drone-feed/web/api.h"
#include "app/drone-feed/web/outlet.h"

namespace tpu::feed {

/// The browsers that take server-sent events. One that is behind is sent nothing until it has
/// caught up, and then only what is still true.
class Listeners {
 public:
  explicit Listeners(const Logbook& logbook) : logbook_(logbook) {}

  /// Stands for the present run, which may have no number, and for no other.
  std::string run_name() const { return "live-" + std::to_string(token_); }
  size_t count() const { return listeners_.size(); }

  /// `last_event` is the id from which an earlier connection goes on, if it is one of this run.
  void add(Owned<GSocket> socket, const std::string& last_event) {
    Listener& listener = listeners_.emplace_back(std::move(socket));
    std::istringstream fields(last_event);
    uint32_t token = 0;
    char dot = 0;
    Logbook::Cursor cursor;
    const bool resumed =
        fields >> token >> dot >> cursor.revision >> dot >> cursor.path_points && token == token_;
    if (resumed) listener.cursor = cursor;
    listener.outlet.send(
        std::make_shared<std::string>(event("start", start_json(resumed, run_name()))));
  }

  /// Sends the status, and what is new in the logbook.
  void tell(const std::string& status, const std::optional<Place>& aircraft) {
    listeners_.remove_if([](const Listener& listener) { return !listener.outlet.is_open(); });
    for (auto& [outlet, cursor] : listeners_) {
      if (!outlet.is_drained()) continue;
      const RunRecord changes = logbook_.read(cursor, kMostEntriesAtOnce);
      if (const auto place = plan_ ? std::nullopt : first_place(changes, aircraft))
        plan_ = PlanView{*place};
      std::string text = plan_ ? event("plan", plan_json(*plan_, aircraft, changes)) : "";
      text += event("status", status);
      if (!changes.is_empty()) {
        text += concat("id: ", token_, '.', cursor.revision, '.', cursor.path_points, '\n',
                       event("journal", journal_lines(changes)));
      }
      outlet.send(std::make_shared<std::string>(std::move(text)));
    }
  }

 private:
  /// A long flight reaches a new listener in parts, between which the video has its turn.
  static constexpr size_t kMostEntriesAtOnce = 150;

  static std::string event(const char* name, const std::string& lines) {
    std::string text = concat("event: ", name, '\n');
    std::istringstream stream(lines);
    for (std::string line; std::getline(stream, line);) text.append("data: ").append(line) += '\n';
    return text + '\n';
  }

  static std::optional<Place> first_place(const RunRecord& run,
                                          const std::optional<Place>& aircraft) {
    for (const auto& [id, sighting] : run.sightings) {
      if (sighting.place) return sighting.place;
    }
    return run.path.empty() ? aircraft : run.path[0].place;
  }

  struct Listener {
    explicit Listener(Owned<GSocket> socket) : outlet(std::move(socket)) {}

    Outlet outlet;
    Logbook::Cursor cursor;
  };

  const Logbook& logbook_;
  const uint32_t token_ = g_random_int();  // tells this run's ids from an earlier one's
  std::optional<PlanView> plan_;           // from the first place that is known
  std::list<Listener> listeners_;
};

}  // namespace tpu::feed
