#include "plugins/vision/labels/labels.h"

#include <algorithm>

#include "plugins/vision/text.h"
#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

/// Label files differ on "traffic light", "Traffic_Light" and "trafficlight".
std::string comparable(std::string_view name) {
  std::string key = lower_case(name);
  std::erase_if(key, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  return key;
}

/// Synonyms stand between commas, or in brackets: "Ara macao (Scarlet Macaw)".
bool answers_to(std::string_view label, const std::string& key) {
  if (label.empty()) return false;
  if (comparable(label) == key) return true;
  const std::vector<std::string_view> synonyms = split(label, ",()");
  return std::any_of(synonyms.begin(), synonyms.end(),
                     [&](std::string_view synonym) { return comparable(synonym) == key; });
}

size_t lines_before_a_blank(const std::vector<std::string>& lines) {
  return std::find(lines.begin(), lines.end(), "") - lines.begin();
}

}  // namespace

bool means_background(std::string_view name) {
  const std::string key = comparable(name);
  return key == "background" || key == "???" || key == "unlabeled";
}

Labels::Labels(LabelFile file, int classes) : names_(std::move(file.names)), classes_(classes) {
  if (names_.empty() || classes_ == 0 || names_.size() == classes_) return;
  if (file.omits_background && names_.size() + 1 == classes_ && !means_background(names_[0])) {
    names_.insert(names_.begin(), "background");
    return;
  }
  if (file.names_by_line.size() == classes_) {
    names_ = std::move(file.names_by_line);
    return;
  }
  // What follows a whole list and a blank line is a note, as in Google's file for DeepLab.
  if (names_.size() > classes_ && lines_before_a_blank(file.names_by_line) == classes_) {
    names_.resize(classes_);
    return;
  }
  misfit_ = concat("there are ", names_.size(), " labels but the model has ", classes_, " classes");
  if (names_.size() == classes_ + 1 && means_background(names_[0])) {
    *misfit_ += concat(", so the first, '", names_[0], "', is left out");
    names_.erase(names_.begin());
  } else if (names_.size() == classes_ + 1 && names_[0].empty()) {
    *misfit_ += ": the labels are numbered from 1, and classes from 0";
  } else if (names_.size() + 1 == classes_) {
    *misfit_ += ", so names may be off by one (a first line 'background' may be missing)";
  } else {
    *misfit_ += ", so names may be wrong";
  }
}

bool Labels::is_background(int class_id) const {
  return names_.empty() ? class_id == 0 : means_background(name(class_id));
}

std::string Labels::name(int class_id) const {
  const bool named = static_cast<size_t>(class_id) < names_.size() && !names_[class_id].empty();
  return named ? names_[class_id] : std::to_string(class_id);
}

std::vector<int> Labels::find(std::string_view word) const {
  std::vector<int> found;
  const std::string key = comparable(word);
  const size_t named = classes_ ? std::min(classes_, names_.size()) : names_.size();
  for (size_t i = 0; i < named; ++i) {
    if (answers_to(names_[i], key)) found.push_back(static_cast<int>(i));
  }
  const std::optional<int> number = parse_number(word);
  if (found.empty() && number && *number < (classes_ ? static_cast<int>(classes_) : kMaxClasses)) {
    found.push_back(*number);
  }
  return found;
}

void Labels::refuse(std::string_view word) const {
  std::string remedy;
  if (parse_number(word) && classes_) {
    remedy = concat("its numbers go from 0 to ", classes_ - 1);
  } else if (names_.empty()) {
    remedy = "it has no labels, so give numbers or set labels-file";
  } else {
    constexpr size_t kExamples = 5;
    const std::string start = comparable(word).substr(0, 3);
    std::vector<std::string> examples;
    for (const std::string& label : names_) {
      if (!label.empty() && comparable(label).starts_with(start)) examples.push_back(label);
    }
    if (examples.empty()) examples = names_;
    std::erase(examples, "");
    remedy = "its labels include";
    for (size_t i = 0; i < std::min(kExamples, examples.size()); ++i) {
      remedy += concat(i ? ", '" : " '", examples[i], "'");
    }
  }
  fail(ErrorCode::kInvalidArgument, "classes: the model has no class '", word, "'; ", remedy);
}

std::vector<int> Labels::parse_classes(std::string_view list) const {
  std::vector<int> classes;
  for (const std::string_view word : split(list, ",")) {
    const std::vector<int> found = find(word);
    if (found.empty()) refuse(word);
    classes.insert(classes.end(), found.begin(), found.end());
  }
  std::sort(classes.begin(), classes.end());
  classes.erase(std::unique(classes.begin(), classes.end()), classes.end());
  return classes;
}

bool is_listed(std::string_view list, std::string_view label, int class_id) {
  return std::ranges::any_of(split(list, ","), [&](std::string_view word) {
    return answers_to(label, comparable(word)) || parse_number(word) == class_id;
  });
}

}  // namespace tpu::vision
