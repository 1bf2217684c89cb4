#include "app/drone-feed/web/listeners.h"

#include <sstream>

#include "app/drone-feed/search/journal.h"
#include "app/drone-feed/web/api.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

/// A long flight reaches a new listener in parts, between which the video has its turn.
constexpr size_t kMostEntriesAtOnce = 150;
constexpr auto kBacklogInterval = 10ms;

std::string event(const char* name, const std::string& lines, const std::string& id = "") {
  std::string text = concat(id.empty() ? "" : "id: " + id + '\n', "event: ", name, '\n');
  std::istringstream stream(lines);
  for (std::string line; std::getline(stream, line);) text.append("data: ").append(line) += '\n';
  return text + '\n';
}

}  // namespace

void Listeners::add(Subscriber subscriber, Interest interest) {
  listeners_.emplace_back(std::move(subscriber), std::move(interest));
}

std::string Listeners::journal_news(Listener& listener, const std::string& status) const {
  Logbook::Cursor& cursor = listener.cursor;
  std::string text;
  if (const LogbookPtr run = searches_.run(); run != listener.run) {
    listener.run = run;
    std::istringstream fields(std::exchange(listener.interest.last_event, ""));
    std::string alias;
    char dot = 0;
    const bool resumed =
        std::getline(fields, alias, '.') && alias == run->alias() &&
        fields >> cursor.revision >> dot >> cursor.path_points >> dot >> cursor.strips;
    if (!resumed) cursor = {};
    text = event("start", start_json({resumed, run->alias(), is_review_, true}));
  }
  text += event("status", status);
  const RunRecord changes = listener.run->read(cursor, kMostEntriesAtOnce);
  if (changes.is_empty()) return text;
  return text + event("journal", journal_lines(changes),
                      concat(listener.run->alias(), '.', cursor.revision, '.', cursor.path_points,
                             '.', cursor.strips));
}

std::string Listeners::search_news(Listener& listener, const std::string& status) const {
  const SearchPtr present = searches_.present();
  SearchPtr& asked = listener.interest.search;
  // The present search may have gained that one's runs, or lost them.
  if (const auto now = asked ? searches_.holding(asked->runs.front()->alias()) : nullptr)
    asked = now;
  const SearchPtr search = asked ? asked : present;
  std::optional<SearchEvents>& events = listener.events;
  std::string text;
  if (!events || !events->follows(search)) {
    events.emplace(search, std::exchange(listener.interest.last_event, ""));
    text = event("start", start_json({events->is_resumed(), searches_.run()->alias(), is_review_,
                                      search == present}));
  }
  if (!status.empty()) text += event("status", status);
  const std::string news = events->next(search == present ? aircraft_ : std::nullopt);
  return text + event("search", news, events->id());
}

void Listeners::tell(const std::string& status, const std::optional<Place>& aircraft) {
  aircraft_ = aircraft;
  listeners_.remove_if([](const Listener& listener) { return !listener.outlet.is_open(); });
  for (Listener& listener : listeners_) {
    if (!listener.outlet.is_drained()) continue;
    listener.outlet.send(std::make_shared<std::string>(listener.interest.wants_search
                                                           ? search_news(listener, status)
                                                           : journal_news(listener, status)));
    if (listener.events && listener.events->has_more() && !backlog_timer_)
      backlog_timer_ = watch_interval(kBacklogInterval, [this] { send_backlogs(); });
  }
}

void Listeners::send_backlogs() {
  bool has_more = false;
  for (Listener& listener : listeners_) {
    if (!listener.events || !listener.events->has_more() || !listener.outlet.is_open()) continue;
    has_more = true;
    if (listener.outlet.is_drained())
      listener.outlet.send(std::make_shared<std::string>(search_news(listener, "")));
  }
  backlog_timer_ =
      has_more ? watch_interval(kBacklogInterval, [this] { send_backlogs(); }) : nullptr;
}

}  // namespace tpu::feed
