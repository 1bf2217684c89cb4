#pragma once

#include "app/drone-feed/search/plan_view.h"
#include "app/drone-feed/search/search.h"

namespace tpu::feed {

/// How much of a search one page has been told.
class SearchEvents {
 public:
  /// `last_id` is the id() of an earlier connection, from which this goes on if it can.
  SearchEvents(SearchPtr search, const std::string& last_id);

  bool is_resumed() const { return is_resumed_; }
  /// False once that is another search, or its runs have other names.
  bool follows(const SearchPtr& search) const;
  /// JSON of what is new. What was there at the start comes in parts, the newest first.
  std::string next(const std::optional<Place>& aircraft);
  bool has_more() const { return has_more_; }
  /// It is empty while there is more.
  std::string id() const;

 private:
  std::string stamp() const;
  void resume(const std::string& last_id);
  PlanView::Spot spot(Place place);

  SearchPtr search_;
  std::string names_;
  std::vector<Logbook::Cursor> cursors_;  // for each run
  std::vector<int> backlog_;              // rising
  std::optional<PlanView> plan_;          // from the first place that is sent
  Coverage searched_;
  double area_ = 0;
  bool is_resumed_ = false, has_more_ = true;
};

}  // namespace tpu::feed
