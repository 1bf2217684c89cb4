#pragma once

#include <list>

#include "app/drone-feed/search/searches.h"
#include "app/drone-feed/web/outlet.h"
#include "app/drone-feed/web/search_events.h"

namespace tpu::feed {

/// The browsers and programs that take server-sent events. One that is behind is sent nothing until
/// it has caught up, and then only what is still true.
class Listeners {
 public:
  /// What a listener asks for.
  struct Interest {
    bool wants_search = false;  // or else the present run's journal
    SearchPtr search;           // null for whichever is the present one
    std::string last_event;     // the id from which an earlier connection goes on
  };

  Listeners(const Searches& searches, bool is_review)
      : searches_(searches), is_review_(is_review) {}

  size_t count() const { return listeners_.size(); }
  void add(Subscriber subscriber, Interest interest);
  /// Sends the status, and what is new.
  void tell(const std::string& status, const std::optional<Place>& aircraft);

 private:
  struct Listener {
    Listener(Subscriber subscriber, Interest asked)
        : outlet(std::move(subscriber)), interest(std::move(asked)) {}

    Outlet outlet;
    Interest interest;
    LogbookPtr run;
    Logbook::Cursor cursor;
    std::optional<SearchEvents> events;
  };

  std::string journal_news(Listener& listener, const std::string& status) const;
  std::string search_news(Listener& listener, const std::string& status) const;
  void send_backlogs();

  const Searches& searches_;
  const bool is_review_;
  std::optional<Place> aircraft_;
  std::list<Listener> listeners_;
  Watch backlog_timer_;
};

}  // namespace tpu::feed
