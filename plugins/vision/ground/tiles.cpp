#include "plugins/vision/ground/tiles.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iomanip>

#include "plugins/vision/folder.h"
#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

namespace fs = std::filesystem;

constexpr size_t kNameLength = 7;

/// Degrees from a tile's north-west corner, to the south and to the east.
struct Overlap {
  int north, west;
  double top, left, bottom, right;

  std::string name() const {
    const int south = north - 1;
    return concat(std::setfill('0'), south < 0 ? 'S' : 'N', std::setw(2), std::abs(south),
                  west < 0 ? 'W' : 'E', std::setw(3), std::abs(west));
  }
};

std::vector<Overlap> overlaps(Place place, double metres) {
  constexpr double kWidest = 0.4;  // degrees, which are short near a pole
  const Step degree = step_between(place, {place.latitude + 1, place.longitude + 1});
  const double tall = metres / degree.north, wide = std::min(metres / degree.east, kWidest);
  const double top = place.latitude + tall, bottom = place.latitude - tall;
  const double left = place.longitude - wide, right = place.longitude + wide;
  std::vector<Overlap> found;
  for (auto north = static_cast<int>(std::ceil(top)); north > bottom; --north) {
    for (auto west = static_cast<int>(std::floor(left)); west < right; ++west) {
      found.push_back({north, (west + 540) % 360 - 180, north - top, left - west, north - bottom,
                       right - west});
    }
  }
  return found;
}

std::string capitals(const fs::path& path) {
  std::string text = path.filename().string();
  for (char& letter : text) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return text;
}

bool is_packed(const fs::path& path) { return !capitals(path).ends_with(".HGT"); }

/// As "N44W072.hgt" and "n44w072.SRTMGL1.hgt.zip" do.
bool names_tile(const std::string& name) {
  const auto are_digits = [&name](size_t from, size_t to) {
    return name.find_first_not_of("0123456789", from) == to;
  };
  return (name.starts_with('N') || name.starts_with('S')) && are_digits(1, 3) &&
         (name[3] == 'E' || name[3] == 'W') && are_digits(4, kNameLength) &&
         (name.ends_with(".HGT") || name.ends_with(".ZIP") || name.ends_with(".GZ"));
}

/// The steps in a degree of latitude and of longitude, which only the size tells. Throws Error.
std::pair<int, int> grid_of(const fs::path& path) {
  if (is_packed(path)) {
    fail(ErrorCode::kUnsupported, path.string(), " is compressed. Unpack it in that folder");
  }
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (error) fail(ErrorCode::kIo, "cannot read ", path.string(), ": ", error.message());
  for (const auto& [rows, columns] : {std::pair(1200, 1200), {3600, 3600}, {3600, 1800}}) {
    if (size == sizeof(int16_t) * (rows + 1) * (columns + 1)) return {rows, columns};
  }
  fail(ErrorCode::kInvalidArgument, path.string(), " is cut short, still compressed or no SRTM ",
       "tile: it has ", size, " bytes, and not 2884802 or 25934402. Copy or unpack it again");
}

Patch read_patch(const fs::path& path, const Overlap& part) {
  const auto [tall, wide] = grid_of(path);
  const auto span = [](double from, double to, int steps) {
    const int first = std::clamp(static_cast<int>(std::floor(from * steps)), 0, steps - 1);
    const int last = std::clamp(static_cast<int>(std::ceil(to * steps)), first + 1, steps);
    return std::pair(first, last - first + 1);
  };
  const auto [first_row, rows] = span(part.top, part.bottom, tall);
  const auto [first_column, columns] = span(part.left, part.right, wide);
  Patch patch{{part.north, part.west, tall, wide, first_row, first_column, rows, columns}};
  patch.heights.reserve(size_t{1} * rows * columns);
  std::ifstream file(path, std::ios::binary);
  std::vector<uint8_t> line(sizeof(int16_t) * columns);
  for (std::streamoff row = first_row; row < first_row + rows; ++row) {
    file.seekg(2 * (row * (wide + 1) + first_column));
    if (!file.read(reinterpret_cast<char*>(line.data()), std::ssize(line))) {
      fail(ErrorCode::kIo, "cannot read ", path.string(), ". Check its permissions and the disk");
    }
    for (size_t i = 0; i < line.size(); i += 2) {
      patch.heights.push_back(static_cast<int16_t>(line[i] << 8 | line[i + 1]));
    }
  }
  return patch;
}

}  // namespace

TileFolder::TileFolder(fs::path folder) : folder_(std::move(folder)) {
  std::error_code error;
  for (const fs::directory_entry& entry : list_folder(folder_, error)) {
    note(entry.path());
    std::error_code is_no_folder;
    for (const fs::directory_entry& inner : list_folder(entry, is_no_folder)) note(inner.path());
  }
  if (error) {
    fail(ErrorCode::kNotFound, "cannot read the terrain folder ", folder_.string(), ": ",
         error.message(), ". Name the folder that holds the .hgt files");
  }
}

void TileFolder::note(const fs::path& path) {
  const std::string name = capitals(path);
  if (!names_tile(name)) return;
  fs::path& file = files_[name.substr(0, kNameLength)];
  if (file.empty() || is_packed(file)) file = path;
}

std::vector<std::string> TileFolder::names_near(Place place, double metres) {
  std::vector<std::string> names;
  std::ranges::transform(overlaps(place, metres), std::back_inserter(names), &Overlap::name);
  return names;
}

void TileFolder::read_near(Place place, double metres, Excerpt& excerpt) const {
  for (const Overlap& part : overlaps(place, metres)) {
    const std::string name = part.name();
    try {
      if (!files_.contains(name)) {
        fail(ErrorCode::kNotFound, folder_.string(), " has no ", name, ".hgt. Add that tile");
      }
      excerpt.patches.push_back(read_patch(files_.at(name), part));
    } catch (const Error& error) {
      excerpt.lacks[name] = error.what();
    }
  }
}

std::vector<std::string> TileFolder::flaws() const {
  if (files_.empty()) {
    return {folder_.string() + " has no terrain tiles, whose names are such as N44W072.hgt"};
  }
  std::vector<std::string> found;
  for (const auto& [name, path] : files_) {
    try {
      grid_of(path);
    } catch (const Error& error) {
      found.emplace_back(error.what());
    }
  }
  return found;
}

}  // namespace tpu::vision
