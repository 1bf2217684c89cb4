// What both programs know of drone-feed.service.
#pragma once

#include <sys/types.h>

#include <optional>
#include <set>

#include "app/common/computer.h"

namespace tpu {

inline constexpr std::string_view kServiceUser = "tpuinfer";
inline constexpr const char* kServiceConfiguration = "/etc/tpuinfer/drone-feed.toml";
/// It is there while the service is enabled.
inline constexpr const char* kServiceLink =
    "/etc/systemd/system/multi-user.target.wants/drone-feed.service";

/// Whether a path is in the folder that systemd makes for the service, and only it may write to.
inline bool belongs_to_service(std::string_view path) {
  return path.starts_with("/var/lib/drone-feed/");
}

struct ServiceUser {
  uid_t id = 0;
  gid_t own_group = 0;
  std::set<gid_t> groups;
};

std::optional<ServiceUser> find_service_user(const Computer& computer);
bool is_service_enabled(const Computer& computer);

}  // namespace tpu
