#include "plugins/vision/draw/category.h"

#include <algorithm>
#include <span>

namespace tpu::vision {
namespace {

constexpr std::string_view kPeople[] = {"person", "people",  "pedestrian", "human", "man", "woman",
                                        "child",  "swimmer", "cyclist",    "rider", "face"};
constexpr std::string_view kRoadVehicles[] = {
    "car",  "van",        "truck",     "pickup",  "bus",      "vehicle", "lorry",  "motor",
    "bike", "motorcycle", "motorbike", "bicycle", "tricycle", "tractor", "trailer"};
constexpr std::string_view kCraft[] = {"train", "boat",     "ship",      "jetski",
                                       "plane", "airplane", "aeroplane", "helicopter"};

/// In either case, and singular or plural.
bool is_among(std::string_view word, std::span<const std::string_view> names) {
  const auto same_letter = [](char lower, char any) { return lower == (any | 0x20); };
  const size_t singular = word.size() - word.ends_with('s');
  return std::ranges::any_of(names, [&](std::string_view name) {
    return (name.size() == word.size() || name.size() == singular) &&
           std::equal(name.begin(), name.end(), word.begin(), same_letter);
  });
}

std::string_view last_word(std::string_view label) {
  const std::string_view name = first_synonym(label);
  const auto is_gap = [](char letter) { return letter == ' ' || letter == '-' || letter == '_'; };
  return {std::find_if(name.rbegin(), name.rend(), is_gap).base(), name.end()};
}

}  // namespace

Category category_of(std::string_view label) {
  const std::string_view word = last_word(label);
  if (is_among(word, kPeople)) return Category::kPerson;
  return is_among(word, kRoadVehicles) || is_among(word, kCraft) ? Category::kVehicle
                                                                 : Category::kOther;
}

std::optional<Sizes> usual_sizes(std::string_view label) {
  const std::string_view word = last_word(label);
  if (is_among(word, kPeople)) return Sizes{0.2, 2.2};  // from a swimmer's head
  if (is_among(word, kRoadVehicles)) return Sizes{1.5, 20};
  return std::nullopt;
}

std::string_view first_synonym(std::string_view label) {
  return label.substr(0, label.find(", ", 1));
}

}  // namespace tpu::vision
