#include "app/tpuctl/setup/pieces.h"

#include <algorithm>
#include <cstdint>

#include "plugins/vision/text.h"

namespace tpu::ctl {
namespace {

std::string_view without_return(std::string_view line) {
  return line.substr(0, line.size() - line.ends_with('\r'));
}

/// How a list became another.
struct Alignment {
  std::vector<const std::string*> kept;  // for each piece, itself in the other list, or null
  std::vector<Pieces> inserted;          // before each piece, and after the last
};

/// By a longest common subsequence. Of equal pieces it takes the first, as ours are added last.
Alignment align(const Pieces& from, const Pieces& to) {
  const auto is_same = [&](size_t i, size_t j) {
    return without_return(from[i]) == without_return(to[j]);
  };
  std::vector common(from.size() + 1, std::vector<uint16_t>(to.size() + 1));
  for (size_t i = from.size(); i-- > 0;) {
    for (size_t j = to.size(); j-- > 0;) {
      common[i][j] =
          is_same(i, j) ? common[i + 1][j + 1] + 1 : std::max(common[i + 1][j], common[i][j + 1]);
    }
  }
  Alignment alignment{{from.size(), nullptr}, {from.size() + 1, Pieces()}};
  for (size_t i = 0, j = 0; j < to.size();) {
    if (i < from.size() && is_same(i, j)) {
      alignment.kept[i++] = &to[j++];
    } else if (i < from.size() && common[i + 1][j] >= common[i][j + 1]) {
      ++i;
    } else {
      alignment.inserted[i].push_back(to[j++]);
    }
  }
  return alignment;
}

}  // namespace

Pieces lines_of(std::string_view text) {
  Pieces lines;
  while (!text.empty()) lines.emplace_back(vision::take_until(text, "\n"));
  return lines;
}

std::string text_of(const Pieces& lines, std::string_view like) {
  const Pieces old = lines_of(like);
  const bool is_from_windows = !old.empty() && old[0].ends_with('\r');
  std::string text;
  for (const std::string& line : lines) {
    const bool is_old =
        std::ranges::count(old, line) > 0 && (like.ends_with('\n') || line != old.back());
    text += is_old ? line : std::string(without_return(line)) + (is_from_windows ? "\r" : "");
    text += '\n';
  }
  return text;
}

Pieces differences(const Pieces& before, const Pieces& after) {
  const Alignment alignment = align(before, after);
  Pieces changes;
  for (size_t i = 0; i <= before.size(); ++i) {
    for (const std::string& piece : alignment.inserted[i]) changes.push_back("+ " + piece);
    if (i < before.size() && !alignment.kept[i]) changes.push_back("- " + before[i]);
  }
  return changes;
}

Pieces take_back(const Pieces& original, const Pieces& written, const Pieces& edited) {
  const Alignment earlier = align(written, original), later = align(written, edited);
  Pieces result;
  for (size_t i = 0; i <= written.size(); ++i) {
    // What we replaced does not come back beside what the user has made of the replacement.
    const bool is_overruled =
        i > 0 && !earlier.kept[i - 1] && !later.kept[i - 1] && !later.inserted[i].empty();
    for (const std::string& piece : earlier.inserted[i]) {
      if (!is_overruled && std::ranges::count(edited, without_return(piece), without_return) == 0) {
        result.push_back(piece);
      }
    }
    result.insert(result.end(), later.inserted[i].begin(), later.inserted[i].end());
    if (i < written.size() && earlier.kept[i] && later.kept[i]) result.push_back(*later.kept[i]);
  }
  return result;
}

}  // namespace tpu::ctl
