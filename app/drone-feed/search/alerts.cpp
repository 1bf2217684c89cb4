#include "app/drone-feed/search/alerts.h"

#include <algorithm>
#include <set>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/base/owned.h"
#include "app/drone-feed/search/wording.h"

namespace tpu::feed {
namespace {

constexpr double kBannerSeconds = 5, kSavingSeconds = 2;
constexpr int kLongestName = 16;  // characters

/// A label may go on with synonyms, as in "tabby, tabby cat".
std::string short_name(const std::string& label) {
  const std::string name = plain_label(label.substr(0, label.find(',', 1)));
  const Owned<char> start(g_utf8_substring(
      name.c_str(), 0, std::min<glong>(g_utf8_strlen(name.c_str(), -1), kLongestName)));
  return Owned<char>(g_utf8_strup(start.get(), -1)).get();
}

std::string whereabouts(const Sighting& sighting, std::optional<Place> aircraft) {
  if (!sighting.place || !aircraft) return sighting.is_mark() ? "SAVED" : "SEEN";
  const vision::Step way = step_between(*aircraft, *sighting.place);
  return concat(with_decimals(way.length(), 0), " M ", compass_point(way.bearing()));
}

/// The pilot's own mark is always answered.
auto urgency(const Sighting& sighting) {
  return std::tuple(sighting.is_mark(), sighting.place.has_value(), sighting.score);
}

}  // namespace

std::optional<std::string> Alerts::take_due(double now, std::optional<Place> aircraft) {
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
  last_line_ =
      short_name(chosen.label) + ' ' + (lacks_a_mark ? "NOT SAVED" : whereabouts(chosen, aircraft));
  if (news.size() > 1) last_line_ += concat(" +", news.size() - 1);
  return last_line_;
}

std::string Alerts::banner(double now) const {
  return last_time_ && now - *last_time_ < kBannerSeconds ? last_line_ : "";
}

}  // namespace tpu::feed
