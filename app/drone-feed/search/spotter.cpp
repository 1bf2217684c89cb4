// The output that turns tracks into sightings and alerts. On the frame's path it only notes the
// result, and now and then copies a frame. Its own thread does the rest, and touches no disk.
#include <sys/resource.h>

#include <algorithm>
#include <deque>
#include <filesystem>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/check.h"
#include "app/drone-feed/flight/telemetry/demo_autopilot.h"
#include "app/drone-feed/flight/telemetry/locator.h"
#include "app/drone-feed/outputs/output.h"
#include "app/drone-feed/search/alerts.h"
#include "app/drone-feed/search/merger.h"
#include "app/drone-feed/search/photos.h"
#include "plugins/gst/meta/attachment.h"
#include "plugins/vision/labels/encoding.h"
#include "plugins/vision/labels/labels.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

constexpr auto kLookInterval = 90ms;
/// By then, the readings from after a frame have come too.
constexpr auto kTelemetryWait = 300ms;
constexpr auto kPathInterval = 1s;
constexpr double kLeastPathMetres = 2;
constexpr size_t kMostNotes = 200;
constexpr int kMostCopies = 4;
constexpr int kNiceness = 10;
/// A clock that moves by less is only being kept right.
constexpr auto kLeastClockStep = 2s;
constexpr auto kSavingTime = 3s;

/// What the frame's path leaves for the spotter's thread.
struct Note {
  Nanoseconds time;
  Owned<GstCaps> format;
  vision::ReportPtr report;                     // it may be null
  std::vector<const vision::Object*> objects;   // those in it of the wanted classes
  std::vector<const vision::Object*> subjects;  // those of them to be photographed
  Frame copy;                                   // if there are any, or a mark
  std::vector<int> marks;
};

UtcTime system_time() {
  return std::chrono::time_point_cast<UtcTime::duration>(std::chrono::system_clock::now());
}

/// Throws Error for a class that the model lacks.
void check_classes(Settings settings) {
  if (settings.sightings.classes.empty()) return;
  std::string& detected = settings.inference.properties["classes"];
  for (const std::string_view name : vision::split(settings.sightings.classes, ",")) {
    if (detected.empty() ||
        vision::is_listed(detected, name, vision::parse_number(name).value_or(-1)))
      continue;
    warn("'", name,
         "' is in sightings.classes but not in inference.classes, so it may never be seen");
  }
  detected = settings.sightings.classes;
  try {
    check_model(settings);
  } catch (const Error& error) {
    // Any other fault of the model is the annotator's to report.
    if (!std::string_view(error.what()).starts_with("classes: ")) return;
    fail(ErrorCode::kInvalidArgument, "sightings.", error.what());
  }
}

class Spotter final : public Output {
 public:
  Spotter(const Settings& settings, OutputHost& host);
  ~Spotter() override { logbook_.close(); }

  void take_clean_picture(const Frame& frame) override;
  void take_picture(const Frame& frame) override;
  int take_mark() override;
  bool has_room() const override;
  void describe(Status& status) const override;
  void finish() override;

 private:
  void note(const Frame& frame, const vision::ReportPtr& report);
  bool is_wanted(const vision::Object& object);
  void read_notes(Nanoseconds until);
  void read(const Note& note);
  UtcTime time_of(const Note& note, std::optional<UtcTime> by_aircraft);
  void add_marks(const Note& note, const Look& look, const Vantage& vantage);
  void extend_path(const Look& look, const Vantage& vantage);
  void tell_pilot(const Look& look);

  OutputHost& host_;
  Logbook& logbook_ = host_.logbook();
  const std::string classes_, source_;
  const bool has_folder_, is_live_;
  const std::optional<UtcTime> filmed_at_;

  // The frame's path has these, and the supervisor's lock keeps its calls apart.
  std::map<int, bool> wanted_;  // by class
  PhotoChooser chooser_;
  Nanoseconds next_note_ = Nanoseconds::min(), next_look_ = Nanoseconds::min();
  bool saw_clean_picture_ = false;
  std::vector<int> marks_;  // that wait for a frame

  mutable std::mutex mutex_;  // covers the four below
  std::deque<Note> notes_;
  int copies_ = 0;  // among those
  std::string banner_;
  std::vector<int> jumped_tracks_;

  Locator locator_;
  Merger merger_;
  Alerts alerts_{logbook_};
  std::optional<Nanoseconds> start_;
  UtcTime utc_at_zero_;  // of the frames' clock
  bool has_aircrafts_time_ = false;
  Look last_look_;
  std::optional<PathPoint> last_point_;
  Watch timer_;
};

std::string source_in_words(const SourceSettings& source) {
  if (source.kind() == SourceKind::kDemo) return "the demo flight, which is not real";
  if (source.kind() == SourceKind::kCamera) return "the camera";
  return source.kind() == SourceKind::kUrl
             ? redact(source.location)
             : std::filesystem::path(source.location).filename().string();
}

Spotter::Spotter(const Settings& settings, OutputHost& host)
    : host_(host),
      classes_(settings.sightings.classes),
      source_(source_in_words(settings.source)),
      has_folder_(!settings.sightings.folder.empty()),
      is_live_(!settings.once),
      filmed_at_(settings.filmed_at),
      locator_(flies_demo(settings) ? demo_view(settings) : settings.view),
      merger_(logbook_, settings.is_still) {
  check_classes(settings);
  if (settings.mavlink.links() > 0 || !settings.msp.serial.empty()) {
    warn_of_missing_view(settings);
  } else if (settings.telemetry.file.empty() && !flies_demo(settings)) {
    warn(
        "sightings will have no position, as there is no telemetry. Give --telemetry a log, or set "
        "up [mavlink] or [msp] for the flight controller");
  }
  // On Linux this is the thread's own. With one core, frames then come first.
  if (is_live_) setpriority(PRIO_PROCESS, 0, kNiceness);
  timer_ = watch_interval(is_live_ ? 100ms : 5ms, [this] {
    read_notes(is_live_ ? uptime() - kTelemetryWait : Nanoseconds::max());
  });
  logbook_.open();
}

bool Spotter::is_wanted(const vision::Object& object) {
  const auto [entry, is_new] = wanted_.try_emplace(object.class_id, true);
  if (is_new && !classes_.empty()) {
    entry->second = vision::is_listed(classes_, object.label, object.class_id);
  }
  // A box that lingers after its object was lost may be anywhere.
  return entry->second && object.track && object.found_in.any();
}

void Spotter::take_clean_picture(const Frame& frame) {
  saw_clean_picture_ = true;
  if (frame.time() < next_look_ && marks_.empty()) return;
  vision::ReportPtr report;
  for (const gst::Attachment& carried : gst::attachments_of(frame.buffer.get())) {
    // Between results, boxes are only the tracker's guess.
    if (carried.tracked && carried.fresh) report = carried.report;
  }
  note(frame, report);
}

// While inference is down, the path is still recorded, and marks are still taken.
void Spotter::take_picture(const Frame& frame) {
  if (!std::exchange(saw_clean_picture_, false)) note(frame, nullptr);
}

int Spotter::take_mark() {
  const int id = has_folder_ ? logbook_.new_id() : 0;
  if (id) marks_.push_back(id);
  return id;
}

void Spotter::note(const Frame& frame, const vision::ReportPtr& report) {
  if (!report && marks_.empty() && frame.time() < next_note_) return;
  std::unique_lock lock(mutex_);
  const bool may_copy = has_folder_ && copies_ < kMostCopies, may_mark = copies_ < 2 * kMostCopies;
  if (notes_.size() >= kMostNotes) return warn("sightings cannot keep up, and may miss something");
  for (const int track : std::exchange(jumped_tracks_, {})) chooser_.forget(track);
  lock.unlock();

  Note note{frame.time(), Owned<GstCaps>(gst_caps_ref(frame.caps.get())), report};
  next_note_ = note.time + 3 * kLookInterval;
  if (report) {
    next_look_ = note.time + kLookInterval;
    for (const vision::Object& object : report->objects) {
      if (is_wanted(object)) note.objects.push_back(&object);
    }
    if (may_copy) note.subjects = chooser_.choose(note.objects, note.time);
  }
  if (may_mark) note.marks = std::exchange(marks_, {});
  if (!note.marks.empty() || !note.subjects.empty()) note.copy = frame.copy();
  lock.lock();
  copies_ += note.copy.buffer != nullptr;
  notes_.push_back(std::move(note));
}

bool Spotter::has_room() const {
  const std::lock_guard lock(mutex_);
  return notes_.size() < kMostCopies - 1;
}

void Spotter::describe(Status& status) const {
  const std::lock_guard lock(mutex_);
  status.banner = banner_;
  status.keeps_marks = has_folder_;
  status.unsaved = has_folder_ ? logbook_.unsaved(kSavingTime).size() : 0;
  if (status.unsaved == 0) return;
  status.faults.push_back(
      {"UNSAVED", concat(status.unsaved, status.unsaved == 1 ? " sighting is" : " sightings are",
                         " only in memory. Download this run under Files before you stop")});
}

void Spotter::finish() {
  read_notes(Nanoseconds::max());
  merger_.finish();
  // No frame came for these.
  if (start_)
    add_marks({.marks = marks_}, last_look_, {.view = decltype(Vantage::view)("no picture")});
}

void Spotter::read_notes(Nanoseconds until) {
  std::unique_lock lock(mutex_);
  for (size_t left = notes_.size(); left > 0 && notes_.front().time <= until; --left) {
    const Note next = std::move(notes_.front());
    notes_.pop_front();
    copies_ -= next.copy.buffer != nullptr;
    lock.unlock();
    read(next);
    lock.lock();
    for (const int track : merger_.take_jumps()) jumped_tracks_.push_back(track);
  }
}

// A Pi starts with the wrong time, which the network or the aircraft may set later.
UtcTime Spotter::time_of(const Note& note, std::optional<UtcTime> by_aircraft) {
  const auto since_zero = [](Nanoseconds time) { return floor<UtcTime::duration>(time); };
  const bool is_first = !start_;
  if (is_first) start_ = note.time;
  const bool was_sure = std::exchange(has_aircrafts_time_, has_aircrafts_time_ || by_aircraft);
  const UtcTime before = utc_at_zero_;
  if (by_aircraft) {
    utc_at_zero_ = *by_aircraft - since_zero(note.time);
  } else if (is_live_ && !was_sure) {
    utc_at_zero_ = system_time() - since_zero(uptime());
  } else if (is_first) {
    utc_at_zero_ = filmed_at_.value_or(system_time()) - since_zero(note.time);
  }
  if (is_first) {
    logbook_.begin(utc_at_zero_ + since_zero(note.time), source_);
  } else if (!was_sure && abs(utc_at_zero_ - before) > kLeastClockStep) {
    merger_.step_clock(utc_at_zero_ - before);
  }
  return utc_at_zero_ + since_zero(note.time);
}

void Spotter::read(const Note& note) {
  GstVideoInfo video;
  if (!gst_video_info_from_caps(&video, note.format.get())) return;
  const Vantage vantage = locator_.at(host_.telemetry(), note.time,
                                      {video.width, video.height, 1.0 * video.par_n / video.par_d});
  Look look{.utc = time_of(note, vantage.utc), .view = vantage.view};
  look.seconds = std::chrono::duration<double>(note.time - *start_).count();
  if (vantage.position) look.aircraft = vantage.position->place;
  last_look_ = look;
  add_marks(note, look, vantage);

  const auto surroundings = note.subjects.empty() ? nullptr : small_picture(note.copy);
  for (const vision::Object* object : note.objects) {
    Glimpse& glimpse = look.glimpses.emplace_back(glimpse_of(*object, vantage.view));
    if (std::ranges::find(note.subjects, object) == note.subjects.end()) continue;
    glimpse.photo = take_photo(note.copy, object->box, photo_quality(*object), surroundings);
  }
  merger_.take(look);
  extend_path(look, vantage);
  tell_pilot(look);
}

void Spotter::add_marks(const Note& note, const Look& look, const Vantage& vantage) {
  if (note.marks.empty()) return;
  Sighting mark{.label = "mark",
                .first_seen = look.utc,
                .last_seen = look.utc,
                .seconds = look.seconds,
                .views = 1,
                .seen_from = look.aircraft,
                .box = vision::kWholeFrame};
  const auto& view = vantage.view;
  if (const auto middle =
          view ? view->locate({0.5, 0.5}) : vision::OrReason<vision::Location>(view.reason)) {
    mark.place = middle->place;
    mark.radius = middle->radius;
  } else {
    mark.why_no_place = middle.reason;
  }
  const PhotoPtr photo =
      note.copy.buffer ? take_photo(note.copy, *mark.box, 0, small_picture(note.copy)) : nullptr;
  for (const int id : note.marks) {
    mark.id = id;
    logbook_.put(mark, photo);
    alerts_.add_mark(id, look.seconds);
  }
  // A single pass outruns the disk, and would say that the mark is not saved.
  for (const auto due = uptime() + kSavingTime;
       !is_live_ && !logbook_.is_saved(mark.id) && uptime() < due;) {
    g_usleep(10'000);
  }
}

void Spotter::extend_path(const Look& look, const Vantage& vantage) {
  if (!vantage.position) return;
  PathPoint point{look.utc, vantage.position->place, vantage.position->height,
                  vantage.position->altitude};
  if (last_point_ && (abs(point.time - last_point_->time) < kPathInterval ||
                      step_between(last_point_->place, point.place).length() < kLeastPathMetres)) {
    return;
  }
  last_point_ = point;
  if (vantage.view) point.in_view = vantage.view->footprint();
  logbook_.add(std::move(point));
}

void Spotter::tell_pilot(const Look& look) {
  for (const int id : merger_.take_news()) alerts_.add(id);
  if (const auto line = alerts_.take_due(look.seconds, look.aircraft)) {
    if (is_live_) say("Sighting:  ", *line);
    host_.alert(*line);
  }
  const std::lock_guard lock(mutex_);
  banner_ = alerts_.banner(look.seconds);
}

}  // namespace

std::optional<OutputPlan> plan_spotter(const Settings& settings) {
  if (!settings.sightings.is_on()) return std::nullopt;
  return OutputPlan{
      .name = "sightings",
      .alarm = "NO ALERTS",
      .check =
          [settings] {
            const Locator trial(settings.view);
            check_classes(settings);
          },
      .open = [settings](OutputHost& host) { return std::make_unique<Spotter>(settings, host); }};
}

}  // namespace tpu::feed
