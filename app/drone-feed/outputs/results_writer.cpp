// Writes results as JSON Lines, to a file, a pipe or standard output.
#include <fcntl.h>

#include <iomanip>

#include "app/drone-feed/base/files.h"
#include "app/drone-feed/base/log.h"
#include "app/drone-feed/outputs/capped_files.h"
#include "app/drone-feed/outputs/output.h"
#include "plugins/gst/meta/attachment.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostWaitingResults = 900;  // half a minute
constexpr const char* kEarlier = ".earlier-";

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

class ResultsWriter final : public Output {
 public:
  explicit ResultsWriter(ResultsTarget& target);

  void take_picture(const Frame& frame) override;
  bool has_room() const override {
    const std::lock_guard lock(mutex_);
    return waiting_.size() < kMostWaitingResults;
  }
  void finish() override;

 private:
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
  bool has_seen_picture_ = false;  // take_picture()'s
  mutable std::mutex mutex_;       // covers waiting_
  std::vector<vision::ReportPtr> waiting_;
};

ResultsWriter::ResultsWriter(ResultsTarget& target)
    : target_(target), path_(real_path(target.path)), files_(capped_results(path_, target)) {
  // A pipe that is being replaced must not become a file meanwhile.
  target.is_stream = target.is_stream || is_stream(path_);
  check_writable(target);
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

void ResultsWriter::take_picture(const Frame& frame) {
  // Not before the first picture, so that a run which cannot start leaves earlier results alone.
  if (!std::exchange(has_seen_picture_, true)) {
    loop_.post([this] { begin(); });
  }
  const std::vector<vision::ReportPtr> reports = gst::reports_to_record(frame.buffer.get());
  if (reports.empty()) return;
  const std::lock_guard lock(mutex_);
  if (waiting_.size() >= kMostWaitingResults) {
    return warn(target_.path.string(), " is not taking results, so it will have a gap");
  }
  if (waiting_.empty()) loop_.post([this] { write_waiting(); });
  waiting_.insert(waiting_.end(), reports.begin(), reports.end());
}

void ResultsWriter::finish() {
  if (has_seen_picture_ && !file_) begin();
  write_waiting();
}

void ResultsWriter::write_waiting() {
  if (!file_) return;
  std::unique_lock lock(mutex_);
  const std::vector<vision::ReportPtr> reports = std::exchange(waiting_, {});
  lock.unlock();
  for (const vision::ReportPtr& report : reports) {
    if (!target_.is_stream && files_.are_large()) set_aside();
    files_.write(file_, report->json() + '\n');
  }
}

}  // namespace

std::optional<OutputPlan> plan_results(const Settings& settings) {
  const InferenceSettings& inference = settings.inference;
  if (inference.results.empty()) return std::nullopt;
  // A service is started again by itself, in the middle of a flight.
  const bool restarts = settings.source.wait || g_getenv("NOTIFY_SOCKET");
  const auto target = std::make_shared<ResultsTarget>(
      ResultsTarget{inference.results, uint64_t{1000000} * inference.results_megabytes, restarts});
  return OutputPlan{
      .name = "the results file",
      .alarm = "NO LOG",
      .summary =
          "Writes results to " + (inference.results == "-" ? "standard output" : inference.results),
      .check = [target] { check_writable(*target); },
      .open = [target](OutputHost&) { return std::make_unique<ResultsWriter>(*target); }};
}

}  // namespace tpu::feed
