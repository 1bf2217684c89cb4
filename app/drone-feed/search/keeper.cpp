// The part that keeps sightings on the disk. It has a thread of its own, so a disk that stalls
// or fills stops neither the finding of sightings nor the alerts.
#include <algorithm>

#include "app/drone-feed/base/part.h"
#include "app/drone-feed/search/map_files.h"
#include "app/drone-feed/search/searches.h"
#include "app/drone-feed/search/store.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr const char* kKeeperAlarm = "NO MAP";
constexpr const char* kRunIsFull =
    "this run has filled sightings.max_megabytes, so only verdicts and marks are saved. Raise it, "
    "and restart";
constexpr auto kSaveInterval = 250ms, kPauseAfterFailure = 2000ms;
/// The map files are written whole, so the larger they are the less often that is done. A decision
/// has them written at once, but for no more than a third of the time.
constexpr double kMapBytesPerSecond = 20'000, kLeastMapSeconds = 2;
constexpr int kRestPerMapping = 2;

/// It outlasts a failure of the part.
using Ledger = std::map<std::weak_ptr<Logbook>, SightingStore::Progress, std::owner_less<>>;

class Keeper final : public Part {
 public:
  Keeper(const SightingSettings& settings, bool is_review, Searches& searches, Ledger& ledger)
      : settings_(settings), is_review_(is_review), searches_(searches), ledger_(ledger) {
    if (is_review) {
      const EarlierRuns repaired({settings.folder}, {});
      return;
    }
    searches.resume({settings.folder});
    follow_present_run();
  }

  void describe(Status& status) const override {
    if (is_full_) status.faults.push_back({kKeeperAlarm, kRunIsFull});
    if (is_review_) searches_.describe(status);
  }
  void announce() const override { say("Sightings: kept in ", settings_.folder); }

  void finish() override {
    searches_.await_last_entry();
    is_ending_ = true;
    follow_present_run();
    if (const auto count = store_ ? store_->finish() : std::nullopt) {
      say("Report:    ", (ledger_[run_].run / kReportFile).string(), ", with ", *count,
          *count == 1 ? " sighting" : " sightings");
    }
  }

 private:
  void follow_present_run() {
    if (const LogbookPtr present = searches_.run(); present != run_) {
      store_.reset();
      run_ = present;
    }
    for (const LogbookPtr& run : searches_.all_runs()) {
      if (run != run_ && !run->is_stored() && (is_ending_ || uptime() >= amending_due_)) amend(run);
    }
    std::erase_if(ledger_, [](const auto& entry) { return entry.first.expired(); });
    if (store_ || is_review_) return;
    store_.emplace(settings_.folder, uint64_t{1000000} * settings_.max_megabytes, *run_,
                   ledger_[run_]);
  }

  // A run that has ended may be locked or read-only, which must not hold up the present one.
  void amend(const LogbookPtr& run) {
    const bool may_map = is_ending_ || uptime() >= decisions_due_;
    if (!may_map && run->unsaved().empty()) return;
    try {
      SightingStore store(settings_.folder, std::nullopt, *run, ledger_[run]);
      store.save_changes();
      if (may_map) rest_after([&] { store.finish(); });
    } catch (const Error& error) {
      warn(error.what());
      amending_due_ = uptime() + kPauseAfterFailure;
    }
  }

  void rest_after(const std::function<void()>& mapping) {
    const Nanoseconds start = uptime();
    mapping();
    decisions_due_ = uptime() + kRestPerMapping * (uptime() - start);
  }

  void save() {
    follow_present_run();
    if (!store_) return;
    store_->save_changes();
    if (!is_full_.exchange(ledger_[run_].is_full) && is_full_) warn(kRunIsFull);
    // However many photos wait, the journal has its turn.
    for (const auto due = uptime() + kSaveInterval; uptime() < due && store_->save_a_photo();)
      continue;
    const Nanoseconds due =
        run_->has_unmapped_decisions() ? std::min(decisions_due_, maps_due_) : maps_due_;
    if (!store_->has_stale_maps() || uptime() < due) return;
    rest_after([this] {
      const double bytes = static_cast<double>(store_->save_maps());
      maps_due_ = uptime() + from_seconds(std::max(bytes / kMapBytesPerSecond, kLeastMapSeconds));
    });
  }

  const SightingSettings settings_;
  const bool is_review_;
  Searches& searches_;
  Ledger& ledger_;
  LogbookPtr run_;
  std::optional<SightingStore> store_;  // of that run
  std::atomic<bool> is_full_ = false;
  bool is_ending_ = false;
  Nanoseconds maps_due_{0}, decisions_due_{0}, amending_due_{0};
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
void plan_part<"keeper">(Plan& plan, Searches& searches) {
  const auto own = plan.settings.get<SightingSettings>();
  if (own.folder.empty()) return;
  const auto open = [&, own, is_review = plan.facts.is_review,
                     ledger = std::make_shared<Ledger>()] {
    return std::make_unique<Keeper>(own, is_review, searches, *ledger);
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
