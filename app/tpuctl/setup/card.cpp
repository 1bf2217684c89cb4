#include "app/tpuctl/setup/card.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "app/common/service.h"
#include "app/tpuctl/cli/save.h"
#include "plugins/settings/setting.h"
#include "tpuinfer/file.h"

namespace tpu::ctl {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLargestFile = size_t{1} << 20;

class OpenFile {
 public:
  OpenFile(const fs::path& path, int flags, mode_t mode = 0)
      : descriptor_(open(path.c_str(), flags | O_CLOEXEC, mode)) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  int get() const { return descriptor_; }
  bool flush() const { return fsync(descriptor_) == 0; }

 private:
  int descriptor_;
};

bool write_all(const OpenFile& file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = ::write(file.get(), text.data(), text.size());
    if (count < 0) return false;
    text.remove_prefix(count);
  }
  return true;
}

/// The boot partition is FAT, which has neither owners nor modes to set.
bool restrict_access(const OpenFile& file, Form form, const Computer& computer) {
  if (form != Form::kConfiguration) return true;
  const std::optional<ServiceUser> user = find_service_user(computer);
  if (user && geteuid() == 0 && fchown(file.get(), 0, user->own_group) != 0) return false;
  return fchmod(file.get(), S_IRUSR | S_IWUSR | S_IRGRP) == 0;
}

}  // namespace

Card::Card(const fs::path& root) {
  std::error_code error;
  computer_.root = fs::canonical(root, error);
  if (error) refuse("cannot use the root '", root.string(), "': ", error.message());
}

fs::path Card::place_of(const fs::path& path, Form form) const {
  const fs::path named = computer_.locate(path);
  std::error_code error;
  fs::path place = form == Form::kLink
                       ? fs::weakly_canonical(named.parent_path(), error) / named.filename()
                       : fs::weakly_canonical(named, error);
  if (error) {
    fail(ErrorCode::kIo, "cannot reach ", named.string(), ": ", error.message(), "; use sudo");
  }
  if (*place.lexically_relative(computer_.root).begin() == "..") {
    refuse(named.string(), " leads out of the root, to ", place.string());
  }
  return place;
}

Content Card::read(const fs::path& path, Form form) const {
  const fs::path place = place_of(path, form);
  std::error_code error;
  if (fs::symlink_status(place, error).type() == fs::file_type::not_found) return std::nullopt;
  if (form == Form::kLink) {
    const fs::path target = fs::read_symlink(place, error);
    if (error) refuse(place.string(), " should be a link; move it away");
    return target.string();
  }
  if (access(place.c_str(), R_OK) != 0 && errno == EACCES) {
    fail(ErrorCode::kIo, "this user may not read ", place.string(), "; use sudo");
  }
  const Bytes bytes = read_file(place, "the file", kLargestFile);
  return std::string(bytes.begin(), bytes.end());
}

void Card::write(const fs::path& path, Form form, const Content& content) const {
  const fs::path place = place_of(path, form);
  // systemd and NetworkManager pass over a name that ends so.
  const fs::path unfinished = fs::path(place) += ".new~";
  const auto check = [&](bool succeeded) {
    if (succeeded) return;
    const std::string cause = std::strerror(errno);
    unlink(unfinished.c_str());
    fail(ErrorCode::kIo, "cannot write ", place.string(), ": ", cause);
  };
  unlink(unfinished.c_str());
  if (content == read(path, form)) return;
  if (content) make_folder(place.parent_path());
  if (!content) {
    check(unlink(place.c_str()) == 0);
  } else if (form == Form::kLink) {
    check(symlink(content->c_str(), unfinished.c_str()) == 0);
    check(rename(unfinished.c_str(), place.c_str()) == 0);
  } else {
    const bool is_private = form == Form::kConfiguration || form == Form::kSecret;
    const OpenFile file(unfinished, O_WRONLY | O_CREAT | O_EXCL, is_private ? 0600 : 0644);
    check(file.get() >= 0 && write_all(file, *content) && restrict_access(file, form, computer_));
    check(file.flush());
    // FAT has no journal. The old file's clusters are not freed while it is open, and flushing the
    // new one writes the folder's entry for it.
    const OpenFile old(place, O_RDONLY);
    check(rename(unfinished.c_str(), place.c_str()) == 0 && file.flush());
  }
  check(OpenFile(place.parent_path(), O_RDONLY | O_DIRECTORY).flush());
}

}  // namespace tpu::ctl
