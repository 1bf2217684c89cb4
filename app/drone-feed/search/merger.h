#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "app/drone-feed/search/footing.h"
#include "app/drone-feed/search/logbook.h"
#include "app/drone-feed/search/view_summary.h"

namespace tpu::feed {

/// One tracked object on one frame.
struct Glimpse {
  int track = 0;
  std::string label;
  float score = 0;
  vision::OrReason<Footing> footing;
  std::optional<Sightline> sightline;  // if there is a view of the ground, but no footing
  PhotoPtr photo;                      // if one was taken on this frame
  bool is_credible = true;             // its size suits its class, as far as that is known
};

Glimpse glimpse_of(const vision::Object& object, const vision::OrReason<vision::GroundView>& view);

/// One frame.
struct Look {
  double seconds = 0;  // since the run's first, and rising
  UtcTime utc;
  std::optional<Place> aircraft;
  std::vector<Glimpse> glimpses;
  std::optional<vision::GroundView> view;
  float threshold = 0;  // the detector's
};

/// Makes one sighting of each object, out of however many tracks it had, and keeps the logbook up
/// to date with it.
class Merger {
 public:
  /// In a still picture, one view makes a sighting.
  explicit Merger(Logbook& logbook, bool is_still = false)
      : logbook_(logbook), is_still_(is_still) {}

  /// Gives the place in a recording of the frame at so many seconds, if it is set.
  std::function<std::optional<Moment>(double seconds)> moment_at;

  /// Knows the objects that the logbook has inherited, in place of any that it had before.
  void recall();
  void take(const Look& look);
  /// Ends every track.
  void finish();
  /// Corrects the times so far, in the logbook too.
  void step_clock(UtcTime::duration step);
  /// The sightings that are new since the last call, or have their first position.
  std::vector<int> take_news() { return std::exchange(news_, {}); }
  /// The tracks that have passed to another object since the last call, which needs its own photo.
  std::vector<int> take_jumps() { return std::exchange(jumps_, {}); }

 private:
  struct Track {
    ViewSummary summary;
    int sighting = 0;
    int whole_views = 0;
    bool was_sure =
        false;  // its score has reached the threshold; weak detections only keep it alive
    bool is_placed = false;    // it was compared with the sightings once its position was good
    std::optional<Fix> start;  // from which its movement is measured
    int views_away = 0;        // in a row, that were too far from there to be errors
  };
  using Square = std::pair<int, int>;
  struct Known {
    ViewSummary summary;
    int tracks = 1;
    std::optional<Square> square;
    Sighting written;
    double written_at = 0;
    double seconds_absent = 0;  // for which its place has been in plain view without it
    bool is_recalled = false;
  };

  ViewSummary weigh(const Look& look, const Glimpse& glimpse);
  void place_recalled();
  void follow(Track& track, ViewSummary view);
  void end(Track& track);
  void absorb_distant(const Track& track);
  void watch_dismissed(const Look& look);
  bool may_join(int id, const Track& track) const;
  bool join(int first, int second);
  void assign(Track& track, bool is_final);
  int find_match(const Track& track);
  bool has_better_claim(const Track& track, const ViewSummary& known, double cost) const;
  void file(int id);
  void unfile(int id);
  void write(int id, bool in_full);

  Logbook& logbook_;
  const bool is_still_;
  double now_ = 0, watched_at_ = 0;
  std::optional<Place> origin_;
  std::map<int, Track> tracks_;
  std::map<int, Known> known_;
  std::map<int, Sighting> to_place_;  // recalled, and waiting for an origin
  /// Sightings by where they are, so that a search costs the same however many there are.
  std::map<Square, std::set<int>> squares_;
  std::set<int> moving_;   // those that may have left their square
  std::set<int> distant_;  // recent ones that were lost from view before they came near enough
  std::vector<int> news_, jumps_;
};

}  // namespace tpu::feed
