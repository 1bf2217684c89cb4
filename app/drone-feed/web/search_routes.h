#pragma once

#include "app/drone-feed/base/frames.h"
#include "app/drone-feed/search/searches.h"
#include "app/drone-feed/web/http.h"

namespace tpu::feed {

/// The routes of sightings, runs and searches.
class SearchRoutes {
 public:
  SearchRoutes(Searches& searches, Runs runs, Controls& controls, bool is_review)
      : searches_(searches.shared_from_this()),
        runs_(std::move(runs)),
        controls_(controls),
        is_review_(is_review) {}

  /// Nothing for a request that is none of these.
  std::optional<Reply> get(const Request& request) const;
  std::optional<Reply> post(const Request& request) const;

  /// Gives `answer` the search that the request names, or null for the present one. It is called in
  /// the background if that search has to be read.
  Reply with_search(const Request& request,
                    const std::function<Reply(const SearchPtr&)>& answer) const;

 private:
  Reply search_file(const Request& request, const std::string& ending) const;
  Reply run_file(const std::string& run, const std::string& name) const;
  Reply judge(const std::string& run, int id, Verdict verdict) const;
  Reply mark() const;
  Reply begin_search() const;

  const std::shared_ptr<Searches> searches_;  // which work in the background must own
  const Runs runs_;
  Controls& controls_;
  const bool is_review_;
};

}  // namespace tpu::feed
