#include "app/common/service.h"

#include <grp.h>
#include <pwd.h>

#include <cstdio>
#include <memory>

namespace tpu {

// A system user is local, so the files have it.
std::optional<ServiceUser> find_service_user(const Computer& computer) {
  const auto open = [&](const char* path) {
    return std::unique_ptr<FILE, int (*)(FILE*)>(std::fopen(computer.locate(path).c_str(), "r"),
                                                 std::fclose);
  };
  std::optional<ServiceUser> user;
  const auto users = open("/etc/passwd");
  while (const passwd* entry = users ? fgetpwent(users.get()) : nullptr) {
    if (entry->pw_name == kServiceUser) user = {entry->pw_uid, entry->pw_gid, {entry->pw_gid}};
  }
  const auto groups = open("/etc/group");
  while (const group* entry = user && groups ? fgetgrent(groups.get()) : nullptr) {
    for (char** member = entry->gr_mem; *member; ++member) {
      if (*member == kServiceUser) user->groups.insert(entry->gr_gid);
    }
  }
  return user;
}

// The link is not followed, as it may lead out of the root.
bool is_service_enabled(const Computer& computer) {
  std::error_code ignored;
  return exists(std::filesystem::symlink_status(computer.locate(kServiceLink), ignored));
}

}  // namespace tpu
