#pragma once

#include <list>

#include "app/drone-feed/search/logbook.h"
#include "app/drone-feed/search/plan_view.h"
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
  void add(Owned<GSocket> socket, const std::string& last_event);
  /// Sends the status, and what is new in the logbook.
  void tell(const std::string& status, const std::optional<Place>& aircraft);

 private:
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
