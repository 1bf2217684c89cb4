// Writes results as JSON Lines, to a file, a pipe or standard output.
#include <fcntl.h>

#include <iomanip>

#include "app/drone-feed/base/files.h"
#include "app/drone-feed/base/frames.h"
#include "app/drone-feed/base/part.h"
#include "app/drone-feed/outputs/capped_files.h"
#include "plugins/gst/meta/attachment.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostWaitingResults = 900;  // half a minute
constexpr const char* kEarlier = ".earlier-";

struct ResultsSettings {
  std::string file;
  int megabytes = 1000;

  Keys keys() {
    Keys keys = section(
        "inference",
        {setting::path("results", file,
                       "A file of JSON Lines. It is replaced, but a run that is unattended or a "
                       "service sets the old one aside"),
         setting::whole("results_megabytes", megabytes, {1, 999999},
                        "The cap on that file and those that were set aside, at which the oldest "
                        "are deleted")},
        {{"--results", "results", "FILE",
          "Write the results as JSON Lines; - is standard output"}});
    keys[0].anchor = [](const std::string& given, const fs::path& folder) {
      return given == "-" ? given : (folder / given).string();
    };
    return keys;
  }
};

struct ResultsTarget {
  fs::path path;
  uint64_t cap_bytes;
  bool keeps_earlier_runs;
  bool is_stream = false;
  uint64_t freed_bytes = 0;
  bool has_begun = false;  // an attempt of this run has dealt with what the file held
};

/// A pipe, a device or /dev/stdout, which takes lines without end and holds none.
bool is_stream(const fs::path& path) {
  const std::string name = path;
  return name == "-" || name.starts_with("/dev/std") || name.starts_with("/dev/fd/") ||
         name.starts_with("/proc/") || fs::is_other(path);
}

fs::path real_path(const fs::path& path) {
  return is_stream(path) ? path : fs::weakly_canonical(fs::absolute(path));
}

CappedFiles capped_results(const fs::path& file, ResultsTarget& target) {
  const auto literal = [](const std::string& text) {
    return std::string(Owned<char>(g_regex_escape_string(text.c_str(), -1)).get());
  };
  const std::string pattern = concat('^', literal(file.stem().string() + kEarlier), "([0-9]{6,18})",
                                     literal(file.extension()), '$');
  return {{file.parent_path(), pattern, "write the results file " + target.path.string(),
           "inference.results_megabytes"},
          target.cap_bytes,
          target.freed_bytes};
}

void check_writable(ResultsTarget& target) {
  if (target.path == "-") return;
  const fs::path file = real_path(target.path);
  const fs::path& deciding = fs::exists(file) ? file : file.parent_path();
  const int cause = fs::is_directory(file) ? EISDIR : access(deciding.c_str(), W_OK) ? errno : 0;
  if (cause) capped_results(file, target).fail_with(cause);
}

class ResultsWriter final : public Part {
 public:
  ResultsWriter(ResultsTarget& target, Frames& frames);

  void finish() override;

 private:
  using Reports = std::vector<vision::ReportPtr>;

  std::optional<Reports> pick(const Frame& frame);
  void begin() { target_.is_stream ? open_stream() : open_file(); }
  void open_stream();
  void open_file();
  void set_aside();
  void write_waiting();

  Loop& loop_ = Loop::current();
  ResultsTarget& target_;
  const fs::path path_;
  CappedFiles files_;
  Descriptor file_;
  Watch timer_;
  std::atomic<bool> has_seen_picture_ = false;
  std::optional<Inbox<Reports>> inbox_;
};

ResultsWriter::ResultsWriter(ResultsTarget& target, Frames& frames)
    : target_(target), path_(real_path(target.path)), files_(capped_results(path_, target)) {
  // A pipe that is being replaced must not become a file meanwhile.
  target.is_stream = target.is_stream || is_stream(path_);
  check_writable(target);
  const Inbox<Reports>::Rules rules{
      kMostWaitingResults, target.path.string() + " is not taking results, so it will have a gap",
      [this] { loop_.post([this] { write_waiting(); }); }};
  inbox_.emplace(frames.drawn, rules, std::bind_front(&ResultsWriter::pick, this));
}

// A pipe cannot be opened before its reader has. Results wait for that.
void ResultsWriter::open_stream() {
  file_ =
      Descriptor(path_ == "-" ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path_.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC));
  const int cause = errno;
  if (file_) {
    timer_.reset();
    return write_waiting();
  }
  if (cause != ENXIO || !fs::is_fifo(path_)) files_.fail_with(cause);
  timer_ = watch_interval(std::chrono::milliseconds(200), [this] { open_stream(); });
}

void ResultsWriter::open_file() {
  check_writable(target_);
  const uint64_t disk = fs::space(path_.parent_path()).capacity;
  if (disk) files_.set_cap(std::min(target_.cap_bytes, disk / 4));
  files_.scan();
  const bool is_new_run = !target_.has_begun;
  file_ = files_.open(
      path_, O_CREAT | O_APPEND | (is_new_run && !target_.keeps_earlier_runs ? O_TRUNC : 0));
  if (is_new_run && !fs::is_empty(path_)) set_aside();
  target_.has_begun = true;
  // It may be deleted, or moved by a tool that rotates logs.
  timer_ = watch_interval(std::chrono::seconds(1), [this] {
    if (!is_still_at(file_, path_)) open_file();
  });
}

void ResultsWriter::set_aside() {
  const fs::path earlier =
      path_.parent_path() / concat(path_.stem().string(), kEarlier, std::setfill('0'), std::setw(6),
                                   files_.next_number(), path_.extension().string());
  if (std::rename(path_.c_str(), earlier.c_str()) != 0) files_.fail_with(errno);
  files_.retire({earlier});
  file_ = files_.open(path_, O_CREAT | O_APPEND);
}

auto ResultsWriter::pick(const Frame& frame) -> std::optional<Reports> {
  // Not before the first picture, so that a run which cannot start leaves earlier results alone.
  if (!has_seen_picture_.exchange(true)) loop_.post([this] { begin(); });
  Reports reports = gst::reports_to_record(frame.buffer.get());
  return reports.empty() ? std::nullopt : std::optional(std::move(reports));
}

void ResultsWriter::finish() {
  if (has_seen_picture_ && !file_) begin();
  write_waiting();
}

void ResultsWriter::write_waiting() {
  if (!file_) return;
  while (const auto reports = inbox_->take()) {
    for (const vision::ReportPtr& report : *reports) {
      if (!target_.is_stream && files_.are_large()) set_aside();
      files_.write(file_, report->json() + '\n');
    }
  }
}

}  // namespace

template <>
void plan_part<"results">(Plan& plan, Frames& frames) {
  const auto [file, megabytes] = plan.declare<ResultsSettings>();
  if (file.empty()) return;
  // A service is started again by itself, in the middle of a flight.
  const bool restarts = plan.mode == Mode::kUnattended || g_getenv("NOTIFY_SOCKET");
  const auto target =
      std::make_shared<ResultsTarget>(ResultsTarget{file, uint64_t{1000000} * megabytes, restarts});
  plan.add({.tag = "results",
            .name = "the results file",
            .alarm = "NO LOG",
            .summary = "Writes results to " + (file == "-" ? "standard output" : file),
            .check = [target] { check_writable(*target); },
            .open = [&, target] { return std::make_unique<ResultsWriter>(*target, frames); }});
}

}  // namespace tpu::feed
