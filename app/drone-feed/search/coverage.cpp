#include "app/drone-feed/search/coverage.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tpu::feed {
namespace {

constexpr int kHalfWorld = 180 * kCellsPerDegree;

using Corner = std::pair<int, int>;  // a row and a column
using Edges = std::multimap<Corner, Corner>;

/// An edge that two cells share is no part of an outline.
void add_edge(Edges& edges, Corner from, Corner to) {
  const auto [first, last] = edges.equal_range(to);
  const auto back =
      std::find_if(first, last, [&](const auto& edge) { return edge.second == from; });
  if (back == last) {
    edges.emplace(from, to);
  } else {
    edges.erase(back);
  }
}

/// `stops` are the columns at which any strip that meets that line begins or ends.
void add_level_edges(Edges& edges, int row, int from, int to, const std::vector<int>& stops) {
  auto stop = std::ranges::lower_bound(stops, std::min(from, to));
  for (; *stop < std::max(from, to); ++stop) {
    const Corner west{row, stop[0]}, east{row, stop[1]};
    from < to ? add_edge(edges, west, east) : add_edge(edges, east, west);
  }
}

Edges edges_around(const std::vector<Strip>& strips) {
  std::map<int, std::vector<int>> stops;
  for (const auto [row, first, end] : strips) {
    for (const int line : {row, row + 1}) stops[line].insert(stops[line].end(), {first, end});
  }
  for (auto& [line, columns] : stops) {
    std::ranges::sort(columns);
    columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  }
  Edges edges;
  for (const auto [row, first, end] : strips) {
    add_level_edges(edges, row, first, end, stops[row]);
    edges.emplace(Corner{row, end}, Corner{row + 1, end});
    add_level_edges(edges, row + 1, end, first, stops[row + 1]);
    edges.emplace(Corner{row + 1, first}, Corner{row, first});
  }
  return edges;
}

Coverage::Ring ring_through(std::span<const Corner> corners) {
  Coverage::Ring ring;
  for (size_t i = 0; i < corners.size(); ++i) {
    const Corner before = corners[(i + corners.size() - 1) % corners.size()];
    const Corner after = corners[(i + 1) % corners.size()];
    if (before.first != after.first && before.second != after.second)
      ring.push_back(corner_of(corners[i].first, corners[i].second));
  }
  ring.push_back(ring.front());
  return ring;
}

// A walk that comes to a corner again has closed a ring, though the outline may go on from there.
Coverage::Patch patch_of(const std::vector<Strip>& strips) {
  Edges edges = edges_around(strips);
  const Corner outermost = edges.begin()->first;
  Coverage::Patch patch;
  std::vector<Corner> walk;
  std::map<Corner, size_t> visited;
  Corner at;
  while (!edges.empty() || !walk.empty()) {
    if (walk.empty()) at = edges.begin()->first;
    const auto [visit, is_new] = visited.emplace(at, walk.size());
    if (is_new) {
      walk.push_back(at);
      at = edges.extract(edges.find(at)).mapped();
      continue;
    }
    const size_t start = visit->second;
    const std::span loop(walk.begin() + start, walk.end());
    patch.push_back(ring_through(loop));
    if (at == outermost) std::swap(patch.front(), patch.back());
    for (const Corner& corner : loop) visited.erase(corner);
    walk.resize(start);
  }
  return patch;
}

}  // namespace

bool Strip::is_on_earth() const {
  return row >= -kHalfWorld / 2 && row < kHalfWorld / 2 && first >= -kHalfWorld && first < end &&
         end <= kHalfWorld;
}

vision::Place corner_of(int row, int column) {
  return {1.0 * row / kCellsPerDegree, 1.0 * column / kCellsPerDegree};
}

std::vector<Strip> strips_within(std::span<const vision::Place> outline) {
  if (outline.size() < 3) return {};
  const auto next_middle = [](double degrees) {
    return static_cast<int>(std::ceil(degrees * kCellsPerDegree - 0.5));
  };
  // These go on past 180 degrees.
  const auto east_of = [base = outline[0].longitude](vision::Place place) {
    const double way = place.longitude - base;
    return place.longitude + (way > 180 ? -360 : way < -180 ? 360 : 0);
  };
  const auto [south, north] = std::ranges::minmax(outline, {}, &vision::Place::latitude);
  std::vector<Strip> strips;
  for (int row = next_middle(south.latitude), end = next_middle(north.latitude); row < end; ++row) {
    const double latitude = (row + 0.5) / kCellsPerDegree;
    double west = HUGE_VAL, east = -HUGE_VAL;
    vision::Place from = outline.back();
    for (const vision::Place to : outline) {
      if ((from.latitude <= latitude) != (to.latitude <= latitude)) {
        const double share = (latitude - from.latitude) / (to.latitude - from.latitude);
        const double crossing = east_of(from) + (east_of(to) - east_of(from)) * share;
        west = std::min(west, crossing);
        east = std::max(east, crossing);
      }
      from = to;
    }
    if (west > east) continue;
    const int first = next_middle(west), last = next_middle(east);
    for (const int turn : {-2 * kHalfWorld, 0, 2 * kHalfWorld}) {
      const Strip strip{row, std::max(first + turn, -kHalfWorld),
                        std::min(last + turn, kHalfWorld)};
      if (strip.is_on_earth()) strips.push_back(strip);
    }
  }
  return strips;
}

std::vector<Strip> Coverage::add_one(Strip strip) {
  std::map<int, int>& row = rows_[strip.row];
  auto other = row.upper_bound(strip.first);
  if (other != row.begin() && std::prev(other)->second >= strip.first) --other;
  if (other != row.end() && other->first <= strip.first && other->second >= strip.end) return {};
  std::vector<Strip> fresh;
  int reached = strip.first;
  for (const int end = strip.end; other != row.end() && other->first <= end;
       other = row.erase(other)) {
    if (other->first > reached) fresh.push_back({strip.row, reached, other->first});
    reached = other->second;
    strip.first = std::min(strip.first, other->first);
    strip.end = std::max(strip.end, other->second);
  }
  if (reached < strip.end) fresh.push_back({strip.row, reached, strip.end});
  row[strip.first] = strip.end;
  return fresh;
}

Coverage Coverage::add(std::span<const Strip> strips) {
  Coverage fresh;
  for (const Strip& strip : strips) {
    for (const Strip& part : add_one(strip)) fresh.add_one(part);
  }
  return fresh;
}

std::vector<Strip> Coverage::strips() const {
  std::vector<Strip> all;
  for (const auto& [number, row] : rows_) {
    for (const auto& [first, end] : row) all.push_back({number, first, end});
  }
  return all;
}

double Coverage::square_metres() const {
  double area = 0;
  for (const auto& [number, row] : rows_) {
    const vision::Step cell = step_between(corner_of(number, 0), corner_of(number + 1, 1));
    for (const auto& [first, end] : row) area += cell.north * cell.east * (end - first);
  }
  return area;
}

std::vector<Coverage::Patch> Coverage::patches() const {
  const std::vector<Strip> all = strips();
  std::vector<size_t> leaders(all.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](size_t i) {
    while (leaders[i] != i) i = leaders[i] = leaders[leaders[i]];
    return i;
  };
  // Strips of one patch share an edge, and not just a corner.
  for (size_t i = 0, below = 0; i < all.size(); ++i) {
    const auto [row, first, end] = all[i];
    while (std::pair(all[below].row, all[below].end) <= std::pair(row - 1, first)) ++below;
    for (size_t j = below; all[j].row < row && all[j].first < end; ++j)
      leaders[leader_of(i)] = leader_of(j);
  }
  std::map<size_t, std::vector<Strip>> pieces;
  for (size_t i = 0; i < all.size(); ++i) pieces[leader_of(i)].push_back(all[i]);
  std::vector<Patch> found;
  found.reserve(pieces.size());
  for (const auto& [leader, piece] : pieces) found.push_back(patch_of(piece));
  return found;
}

}  // namespace tpu::feed
