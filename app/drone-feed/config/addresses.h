// The kinds of key that the parts on the network share.
#pragma once

#include "app/drone-feed/base/network.h"
#include "app/drone-feed/base/settings.h"

namespace tpu::feed {

Setting local_address(const char* name, std::optional<Endpoint>& field, const char* help);
Setting destination(const char* name, std::optional<Endpoint>& field, const char* help);

/// Who may use a server.
struct Access {
  static inline const Flag kFlag = {"--allow-anonymous", "allow_anonymous", "true"};

  std::string user, password;
  bool allow_anonymous = false;

  SettingList access_keys();
  /// Throws Error unless it may serve there. `risk` is what a stranger could do.
  void check(const Endpoint& where, const char* section, const char* service,
             const char* risk) const;
  /// As in "with a password".
  std::string in_words() const { return user.empty() ? "with no password" : "with a password"; }
};

}  // namespace tpu::feed
