#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/base/owned.h"
#include "app/drone-feed/search/logbook.h"
#include "app/drone-feed/search/wording.h"

namespace tpu::feed {

/// Decides what the pilot is told, and when. Times are the run's seconds.
class Alerts {
 public:
  static constexpr double kInterval = 3;

  explicit Alerts(const Logbook& logbook) : logbook_(logbook) {}

  void add(int sighting) { waiting_.push_back(sighting); }
  /// A mark is answered once it is on the disk, or is clearly not getting there.
  void add_mark(int mark, double now) { marks_.emplace_back(mark, now); }

  /// A line such as "PERSON 42 M NE +2", if one is due. It tells of the surest of those that wait,
  /// from where the aircraft is now, and counts the others.
  std::optional<std::string> take_due(double now, std::optional<Place> aircraft) {
    std::erase_if(marks_, [&](const auto& mark) {
      if (!logbook_.is_saved(mark.first) && now - mark.second < kSavingSeconds) return false;
      waiting_.push_back(mark.first);
      return true;
    });
    if (waiting_.empty() || (last_time_ && now - *last_time_ < kInterval)) return std::nullopt;
    std::vector<Sighting> news;
    for (const int id : std::set(waiting_.begin(), waiting_.end())) {
      if (auto sighting = logbook_.find(id)) news.push_back(std::move(*sighting));
    }
    waiting_.clear();
    if (news.empty()) return std::nullopt;
    const Sighting& chosen = *std::ranges::max_element(news, {}, urgency);
    last_time_ = now;
    const bool lacks_a_mark = std::ranges::any_of(
        news, [&](const Sighting& one) { return one.is_mark() && !logbook_.is_saved(one.id); });
    last_line_ = short_name(chosen.label) + ' ' +
                 (lacks_a_mark ? "NOT SAVED" : whereabouts(chosen, aircraft));
    if (news.size() > 1) last_line_ += concat(" +", news.size() - 1);
    return last_line_;
  }

  /// The last line, until it has been up for long enough.
  std::string banner(double now) const {
    return last_time_ && now - *last_time_ < kBannerSeconds ? last_line_ : "";
  }

 private:
  static constexpr double kBannerSeconds = 5, kSavingSeconds = 2;
  static constexpr int kLongestName = 16;  // characters

  /// A label may go on with synonyms, as in "tabby, tabby cat".
  static std::string short_name(const std::string& label) {
    const std::string name = plain_label(label.substr(0, label.find(',', 1)));
    const Owned<char> start(g_utf8_substring(
        name.c_str(), 0, std::min<glong>(g_utf8_strlen(name.c_str(), -1), kLongestName)));
    return Owned<char>(g_utf8_strup(start.get(), -1)).get();
  }

  static std::string whereabouts(const Sighting& sighting, std::optional<Place> aircraft) {
    if (!sighting.place || !aircraft) return sighting.is_mark() ? "SAVED" : "SEEN";
    const vision::Step way = step_between(*aircraft, *sighting.place);
    return concat(with_decimals(way.length(), 0), " M ", compass_point(way.bearing()));
  }

  /// The pilot's own mark is always answered.
  static std::tuple<bool, bool, std::optional<float>> urgency(const Sighting& sighting) {
    return {sighting.is_mark(), sighting.place.has_value(), sighting.score};
  }

  const Logbook& logbook_;
  std::vector<int> waiting_;
  std::vector<std::pair<int, double>> marks_;  // that are not yet answered, with their times
  std::optional<double> last_time_;
  std::string last_line_;
};

}  // namespace tpu::feed
