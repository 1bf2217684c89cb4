#pragma once

#include <optional>
#include <string_view>

namespace tpu::vision {

enum class Category { kPerson, kVehicle, kOther };

/// From the last word of an English class name, as in "Pedestrian" or "small-vehicle".
Category category_of(std::string_view label);

/// Metres, of the longest side that is seen.
struct Sizes {
  double least, most;
};

/// Of people and of road vehicles, by the same word.
std::optional<Sizes> usual_sizes(std::string_view label);

/// Of a list of synonyms, the first is enough.
std::string_view first_synonym(std::string_view label);

}  // namespace tpu::vision
