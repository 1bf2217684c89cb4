#include "app/tpuctl/cli/json.h"

#include <iostream>
#include <nlohmann/json.hpp>

#include "app/tpuctl/cli/text.h"

namespace tpu::ctl {

Json::Json(double value) : text_(nlohmann::json(value).dump()) {}

Json::Json(std::string_view text)
    : text_(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)) {}

Json Json::object(const std::vector<std::pair<std::string, Json>>& members) {
  std::vector<std::string> parts;
  parts.reserve(members.size());
  for (const auto& [key, value] : members) parts.push_back(Json(key).text_ + ": " + value.text_);
  return verbatim("{" + join(parts, ", ") + "}");
}

Json Json::array(const std::vector<Json>& items) {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const Json& item : items) parts.push_back(item.text_);
  return verbatim("[" + join(parts, ", ") + "]");
}

Json Json::verbatim(std::string text) {
  Json json;
  json.text_ = std::move(text);
  return json;
}

void Json::print() const { std::cout << text_ << '\n'; }

}  // namespace tpu::ctl
