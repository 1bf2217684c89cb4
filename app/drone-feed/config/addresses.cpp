#include "app/drone-feed/config/addresses.h"

#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

Setting endpoint(const char* name, std::optional<Endpoint>& field, const char* help, Rule rule) {
  return {name, help, std::move(rule), "",
          [&](const std::string& given) { field = Endpoint::parse(given); }};
}

}  // namespace

Setting local_address(const char* name, std::optional<Endpoint>& field, const char* help) {
  const auto check = [](const std::string& given) {
    if (Endpoint::parse(given).address()) return;
    refuse("'", given, "' needs a numeric address, such as 127.0.0.1, or 0.0.0.0 for all");
  };
  return endpoint(name, field, help, {ValueKind::kText, "ADDRESS:PORT", check});
}

Setting destination(const char* name, std::optional<Endpoint>& field, const char* help) {
  const auto check = [](const std::string& given) {
    if (Endpoint::parse(given).port == 0) refuse("nothing can be sent to port 0");
  };
  return endpoint(name, field, help, {ValueKind::kText, "HOST:PORT", check});
}

SettingList Access::access_keys() {
  return {setting::text("user", user, "The name that viewers must give"),
          setting::text("password", password, "Their password, for digest authentication"),
          setting::on_or_off("allow_anonymous", allow_anonymous,
                             "Serve beyond loopback with no password")};
}

void Access::check(const Endpoint& where, const char* section, const char* service,
                   const char* risk) const {
  if (user.empty() != password.empty())
    refuse(section, " needs both user and password, or neither");
  if (where.is_loopback() || allow_anonymous || !user.empty()) return;
  refuse("refusing to serve ", service, " on ", where.text(),
         ", where anyone on the network could ", risk, ". Either set user and password under ",
         section,
         " in the configuration file, or set allow_anonymous = true there (--allow-anonymous)");
}

}  // namespace tpu::feed
