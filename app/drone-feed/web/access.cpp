#include "app/drone-feed/web/access.h"

#include "plugins/vision/text.h"

namespace tpu::feed {
namespace {

bool is_same_name(const std::string& one, std::string_view other) {
  return g_ascii_strcasecmp(one.c_str(), std::string(other).c_str()) == 0;
}

}  // namespace

Keys WebSettings::keys() {
  Setting address = local_address(
      "listen", listen, "Where to serve the page for a phone. The address need not be up yet");
  const auto unless_off = [](const TextHandler& handle) {
    return [handle](const std::string& given) {
      if (given != "off") handle(given);
    };
  };
  address.rule.accepts += " or `off`";
  address.rule.check = unless_off(address.rule.check);
  address.store = unless_off(address.store);
  const SettingList own = {
      address,
      setting::list("hosts", hosts,
                    "Other names or addresses by which the page is reached, as through a proxy"),
      setting::whole("max_viewers", max_viewers, {1, 64},
                     "The most browsers that get video at once")};
  return section("web", own + access_keys(),
                 {{"--web", "listen", "HOST:PORT|off",
                   "Serve a page here, with the video, sightings and controls"},
                  kFlag});
}

bool is_own_host(const std::string& host, const std::string& reached, const std::string& others) {
  const std::string machine = g_get_host_name();
  // A socket that listens on IPv6 sees an IPv4 address behind a prefix.
  if (Endpoint{host}.is_loopback() || reached == host || reached == "::ffff:" + host) return true;
  const std::string names = "localhost," + machine + ',' + machine + ".local," + others;
  return !host.empty() &&
         std::ranges::any_of(vision::split(names, ", "),
                             [&](std::string_view name) { return is_same_name(host, name); });
}

bool is_own_origin(const std::string& origin, const std::string& host) {
  return is_same_name(origin, "http://" + host) || is_same_name(origin, "https://" + host);
}

}  // namespace tpu::feed
