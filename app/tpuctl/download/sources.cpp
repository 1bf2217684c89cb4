#include "app/tpuctl/download/sources.h"

#include <filesystem>
#include <map>
#include <set>

#include "models/store/installed.h"

namespace tpu::ctl {
namespace {

namespace fs = std::filesystem;

class FolderSource final : public Source {
 public:
  explicit FolderSource(const fs::path& root) : root_(root) {
    std::error_code error;
    if (!fs::is_directory(root, error)) {
      fail(ErrorCode::kNotFound, "the mirror ", root.string(),
           " is neither a folder nor an http or https URL; check --from and TPUINFER_MIRROR");
    }
    scan(root);
  }

  Obtained obtain(const store::CatalogueFile& file, const Progress&) override {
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
    std::error_code error, ignored;
    if (!entered_.insert(fs::canonical(folder, ignored)).second) return;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      if (entry->is_directory(ignored)) scan(entry->path());
      if (entry->is_regular_file(ignored)) files_.emplace(entry->file_size(ignored), entry->path());
    }
  }

  fs::path root_;
  std::set<fs::path> entered_;
  std::multimap<uintmax_t, fs::path> files_;
};

/// A mirror's URL may hold "user:password@", which stays out of messages.
std::string without_password(std::string url) {
  const size_t host = url.find("://") + 3;
  const size_t at = url.rfind('@', url.find('/', host));
  return at == std::string::npos ? url : url.erase(host, at + 1 - host);
}

class WebSource final : public Source {
 public:
  /// `base` ends in a slash, or is empty for the catalogue's own URLs.
  explicit WebSource(std::string base) : base_(std::move(base)) {}

  Obtained obtain(const store::CatalogueFile& file, const Progress& progress) override {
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

std::unique_ptr<Source> mirror_source(const std::string& place) {
  if (place.starts_with("http://") || place.starts_with("https://")) {
    return std::make_unique<WebSource>(place.ends_with('/') ? place : place + '/');
  }
  return std::make_unique<FolderSource>(place);
}

std::unique_ptr<Source> internet_source() { return std::make_unique<WebSource>(""); }

}  // namespace tpu::ctl
