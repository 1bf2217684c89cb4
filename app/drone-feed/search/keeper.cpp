// The part that keeps sightings on the disk. It has a thread of its own, so a disk that stalls
// or fills stops neither the finding of sightings nor the alerts.
#include <algorithm>

#include "app/drone-feed/base/part.h"
#include "app/drone-feed/search/map_files.h"
#include "app/drone-feed/search/store.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr const char* kKeeperAlarm = "NO MAP";
constexpr const char* kRunIsFull =
    "this run has filled sightings.max_megabytes, so only verdicts and marks are saved. Raise it, "
    "and restart";
constexpr auto kSaveInterval = 250ms;
/// The map files are written whole, so the larger they are the less often that is done.
constexpr double kMapBytesPerSecond = 20'000, kLeastMapSeconds = 2;

class Keeper final : public Part {
 public:
  Keeper(const SightingSettings& settings, Logbook& logbook, SightingStore::Progress& progress)
      : folder_(settings.folder),
        logbook_(logbook),
        progress_(progress),
        store_(folder_, uint64_t{1000000} * settings.max_megabytes, logbook, progress) {}

  void describe(Status& status) const override {
    if (is_full_) status.faults.push_back({kKeeperAlarm, kRunIsFull});
  }
  void announce() const override { say("Sightings: kept in ", folder_); }

  void finish() override {
    logbook_.await_close();
    if (const auto count = store_.finish()) {
      say("Report:    ", (progress_.run / kReportFile).string(), ", with ", *count,
          *count == 1 ? " sighting" : " sightings");
    }
  }

 private:
  void save() {
    store_.save_changes();
    if (!is_full_.exchange(progress_.is_full) && is_full_) warn(kRunIsFull);
    // However many photos wait, the journal has its turn.
    for (const auto due = uptime() + kSaveInterval; uptime() < due && store_.save_a_photo();)
      continue;
    if (!store_.has_stale_maps() || uptime() < maps_due_) return;
    const double bytes = static_cast<double>(store_.save_maps());
    maps_due_ = uptime() + from_seconds(std::max(bytes / kMapBytesPerSecond, kLeastMapSeconds));
  }

  const std::string folder_;
  Logbook& logbook_;
  SightingStore::Progress& progress_;
  SightingStore store_;
  std::atomic<bool> is_full_ = false;
  Nanoseconds maps_due_{0};
  Watch timer_ = watch_interval(kSaveInterval, [this] { save(); });
};

void check_can_be_made(const fs::path& folder) {
  fs::path nearest = fs::absolute(folder);
  for (std::error_code error; !fs::exists(nearest, error);) nearest = nearest.parent_path();
  if (!fs::is_directory(nearest)) fail_to_store(folder, ENOTDIR);
  if (access(nearest.c_str(), W_OK) != 0) fail_to_store(folder, errno);
}

}  // namespace

template <>
void plan_part<"keeper">(Plan& plan, Logbook& logbook) {
  const auto own = plan.settings.get<SightingSettings>();
  if (own.folder.empty()) return;
  const auto open = [&, own, progress = std::make_shared<SightingStore::Progress>()] {
    return std::make_unique<Keeper>(own, logbook, *progress);
  };
  plan.add({.tag = "keeper",
            .name = "the sightings folder",
            .alarm = kKeeperAlarm,
            .tries_at_end = true,
            .summary = "Keeps sightings in " + own.folder,
            .check = [own] { check_can_be_made(own.folder); },
            .open = open});
}

}  // namespace tpu::feed
