#include "app/drone-feed/base/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "plugins/vision/folder.h"
#include "tpuinfer/error.h"

namespace tpu::feed {

void fail_to_write(std::string_view action, int cause, std::string_view cap_key) {
  const std::string text = concat("cannot ", action, ": ", std::generic_category().message(cause));
  if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG) {
    fail(ErrorCode::kIo, text, ". Free some space, or lower ", cap_key);
  }
  if (cause == EROFS || cause == EIO) fail(ErrorCode::kIo, text, ". Check the disk");
  if (cause == EPIPE) fail(ErrorCode::kIo, text, ". Its reader has gone");
  fail(ErrorCode::kInvalidArgument, text,
       ". Choose a folder that exists and that this user may write to");
}

bool is_still_at(const Descriptor& file, const std::filesystem::path& path) {
  struct stat opened {
  }, named{};
  return fstat(file.get(), &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

std::shared_ptr<OpenFile> open_within(const std::filesystem::path& folder,
                                      const std::filesystem::path& name) {
  Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  for (const std::filesystem::path& step : name) {
    opened = Descriptor(
        openat(opened.get(), step.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  }
  struct stat facts {};
  if (fstat(opened.get(), &facts) != 0 || !S_ISREG(facts.st_mode)) return nullptr;
  return std::make_shared<OpenFile>(OpenFile{std::move(opened), facts.st_size});
}

std::string why_unreadable(const std::filesystem::path& folder) {
  std::error_code error;
  vision::list_folder(folder, error);
  return error ? concat("cannot read ", folder.string(), ": ", error.message()) : "";
}

bool matches(const char* pattern, const std::string& name) {
  return g_regex_match_simple(pattern, name.c_str(), G_REGEX_RAW, GRegexMatchFlags{});
}

}  // namespace tpu::feed
