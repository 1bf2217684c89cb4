#include "app/tpuctl/download/sources.h"

#include <sys/wait.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <set>

#include "app/common/own_files.h"
#include "app/tpuctl/cli/text.h"
#include "app/tpuctl/downloader/protocol.h"
#include "models/store/installed.h"
#include "plugins/vision/folder.h"
#include "plugins/vision/text.h"
#include "tpuinfer/error.h"

namespace tpu::ctl {
namespace {

namespace fs = std::filesystem;

class FolderSource {
 public:
  explicit FolderSource(const fs::path& root) : root_(root) {
    std::error_code error;
    if (!fs::is_directory(root, error)) {
      fail(ErrorCode::kNotFound, "the mirror ", root.string(),
           " is neither a folder nor an http or https URL; check --from and TPUINFER_MIRROR");
    }
    scan(root);
  }

  Obtained operator()(const store::CatalogueFile& file, const Progress&) {
    const fs::path* namesake = nullptr;
    for (const auto& [size, path] : files_) {
      if (size == file.size) {
        if (auto content = store::read_if_matching(path, file)) return {std::move(*content), path};
      }
      if (path.filename() == file.name()) namesake = &path;
    }
    if (!namesake) fail(ErrorCode::kNotFound, "it is not below ", root_.string());
    fail(ErrorCode::kIo, namesake->string(), " is unreadable or has the wrong SHA-256 hash");
  }

 private:
  /// Follows links, but enters no folder twice, and passes over what it may not read.
  void scan(const fs::path& folder) {
    std::error_code ignored;
    if (!entered_.insert(fs::canonical(folder, ignored)).second) return;
    for (const auto& entry : vision::list_folder(folder, ignored)) {
      if (entry.is_directory(ignored)) scan(entry.path());
      if (entry.is_regular_file(ignored)) files_.emplace(entry.file_size(ignored), entry.path());
    }
  }

  fs::path root_;
  std::set<fs::path> entered_;
  std::multimap<uintmax_t, fs::path> files_;
};

/// No connection could be made, so the server's other files are not worth trying.
class Unreachable : public Error {
 public:
  explicit Unreachable(const std::string& message) : Error(ErrorCode::kIo, message) {}
};

/// The body at an http or https URL, of at most `limit` bytes. Errors do not repeat the URL.
Bytes download(const std::string& url, size_t limit, const Progress& progress) {
  const std::filesystem::path program = own_downloader();
  if (program.empty()) throw Unreachable("tpuinfer-download is missing; install tpuinfer again");
  setenv(kUrlVariable, url.c_str(), 1);
  const std::string command = "exec " + shell_word(program) + " 2>&1";
  // NOLINTNEXTLINE(bugprone-command-processor): the shell sees only our own path, and never the URL
  std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(command.c_str(), "r"), pclose);
  if (!pipe) fail(ErrorCode::kIo, "cannot start ", program.string());

  // Past the limit there is room for the reason of a failure.
  std::array<char, 1024> piece{};
  std::string output;
  while (output.size() <= limit + piece.size() && !std::feof(pipe.get())) {
    output.append(piece.data(), std::fread(piece.data(), 1, piece.size(), pipe.get()));
    progress(std::min(output.size(), limit));
  }
  const bool ended = std::feof(pipe.get()) != 0;
  const int status = pclose(pipe.release());
  if (!ended || (status == 0 && output.size() > limit)) {
    fail(ErrorCode::kIo, "it is longer than the ", limit, " bytes expected");
  }
  if (status == 0) return {output.begin(), output.end()};
  if (!WIFEXITED(status)) fail(ErrorCode::kIo, "the download was interrupted");
  const std::string_view said = vision::trim(output);
  const std::string reason(said.substr(said.rfind('\n') + 1));
  if (WEXITSTATUS(status) == kUnreachableStatus) throw Unreachable(reason);
  fail(ErrorCode::kIo, reason);
}

/// A mirror's URL may hold "user:password@", which stays out of messages.
std::string without_password(std::string url) {
  const size_t host = url.find("://") + 3;
  const size_t at = url.rfind('@', url.find('/', host));
  return at == std::string::npos ? url : url.erase(host, at + 1 - host);
}

class WebSource {
 public:
  /// `base` ends in a slash, or is empty for the catalogue's own URLs.
  explicit WebSource(std::string base) : base_(std::move(base)) {}

  Obtained operator()(const store::CatalogueFile& file, const Progress& progress) {
    const std::string url = base_.empty() ? concat(file.url) : concat(base_, file.name());
    Obtained obtained{{}, without_password(url)};
    try {
      if (!unreachable_.empty()) throw Unreachable(unreachable_);
      obtained.content = download(url, file.size, progress);
    } catch (const Unreachable& error) {
      unreachable_ = error.what();
      fail(error.code(), "cannot reach ", obtained.origin, ": ", error.what());
    } catch (const Error& error) {
      fail(error.code(), "cannot download ", obtained.origin, ": ", error.what());
    }
    if (!file.matches(obtained.content)) {
      fail(ErrorCode::kIo, obtained.origin, " has the wrong SHA-256 hash (",
           store::sha256(obtained.content), ", not ", file.sha256, ") and was thrown away");
    }
    return obtained;
  }

 private:
  std::string base_;
  std::string unreachable_;  // why; with no network, only the first file waits to find that out
};

}  // namespace

Source mirror_source(const std::string& place) {
  if (place.starts_with("http://") || place.starts_with("https://")) {
    return WebSource(place.ends_with('/') ? place : place + '/');
  }
  return FolderSource(place);
}

Source internet_source() { return WebSource(""); }

}  // namespace tpu::ctl
