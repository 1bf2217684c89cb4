// The part that turns tracks into sightings and alerts. On the frame's path it only notes the
// result, and now and then copies a frame. Its own thread does the rest, and touches no disk.
#include "app/drone-feed/base/frames.h"
#include "app/drone-feed/base/part.h"
#include "app/drone-feed/flight/telemetry/demo_autopilot.h"
#include "app/drone-feed/flight/telemetry/locator.h"
#include "app/drone-feed/search/alerts.h"
#include "app/drone-feed/search/merger.h"
#include "app/drone-feed/search/photos.h"
#include "app/drone-feed/search/runs.h"
#include "plugins/gst/meta/attachment.h"
#include "plugins/vision/labels/labels.h"
#include "plugins/vision/text.h"
#include "plugins/vision/track/tracker.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

/// No detection then falls between two looks.
constexpr auto kLookInterval = vision::kJustSeen;
/// By then, the readings from after a frame have come too.
constexpr auto kTelemetryWait = 300ms;
constexpr auto kPathInterval = 1s;
constexpr double kLeastPathMetres = 2;
constexpr size_t kMostNotes = 200;
constexpr int kMostCopies = 4;
/// Of crops from one frame's scan. The rest come from its picture, so the camera does not wait.
constexpr float kMostScanShare = 0.25;
/// A clock that moves by less is only being kept right.
constexpr auto kLeastClockStep = 2s;
constexpr auto kSavingTime = 3s;

/// Throws Error, which starts with "classes: ", if the model lacks one of them.
using ClassChecker = void(const Settings&, const std::string& classes);

/// What the frame's path leaves for the spotter's thread.
struct Note {
  Nanoseconds time;
  Owned<GstCaps> format;
  vision::ReportPtr report;                     // it may be null
  std::vector<const vision::Object*> objects;   // those in it of the wanted classes
  std::vector<const vision::Object*> subjects;  // those of them to be photographed
  Frame copy;                                   // if there are any, or a mark
  std::vector<int> marks;
  std::map<const vision::Object*, Cutout> from_scan;  // for subjects
};

void cut_from_scan(const Frame& frame, Note& note) {
  const std::optional<Frame> scan = frame.scan();
  if (!scan) return;
  const int picture_width = frame.info().width;
  float left = kMostScanShare;
  for (const vision::Object* subject : note.subjects) {
    if (subject->box.width() * subject->box.height() > left) continue;
    Cutout cutout = cut_out(*scan, subject->box, picture_width);
    left -= 1.0F * gst_buffer_get_size(cutout.pixels.buffer.get()) /
            gst_buffer_get_size(scan->buffer.get());
    note.from_scan.emplace(subject, std::move(cutout));
  }
}

UtcTime system_time() {
  return std::chrono::time_point_cast<UtcTime::duration>(std::chrono::system_clock::now());
}

void check_wanted(const Settings& settings, ClassChecker& check_classes) try {
  const std::string wanted = settings.get<SightingSettings>().classes;
  const std::string detected = settings.text("inference.classes");
  for (const std::string_view name : vision::split(wanted, ",")) {
    if (detected.empty() ||
        vision::is_listed(detected, name, vision::parse_number(name).value_or(-1)))
      continue;
    warn("'", name,
         "' is in sightings.classes but not in inference.classes, so it may never be seen");
  }
  if (!wanted.empty()) check_classes(settings, wanted);
} catch (const Error& error) {
  refuse("sightings.", error.what());
}

ViewSettings view_of(const FlightSettings& flight, const SourceFacts& footage) {
  if (flies_demo(footage, flight)) return demo_view(footage, flight.view);
  if (flight.has_link()) warn_of_missing_view(flight.view);
  if (!flight.has_telemetry()) {
    warn(
        "sightings will have no position, as there is no telemetry. Give --telemetry a log, or set "
        "up [mavlink] or [msp] for the flight controller");
  }
  return flight.view;
}

class Spotter final : public Part {
 public:
  Spotter(const Settings& settings, const Facts& facts, Frames& frames, const Telemetry& telemetry,
          Logbook& logbook, Controls& controls, AlertChannel& pilot);
  ~Spotter() override { logbook_.close(); }

  void describe(Status& status) const override;
  void finish() override;

 private:
  std::optional<Note> note(const Frame& frame);
  bool is_wanted(const vision::Object& object);
  void read_notes(Nanoseconds until);
  void read(const Note& note);
  PhotoPtr photograph(const Note& note, Look& look) const;
  UtcTime time_of(const Note& note, std::optional<UtcTime> by_aircraft);
  void add_marks(const std::vector<int>& ids, const Look& look, const Vantage& vantage,
                 const PhotoPtr& photo);
  void extend_path(const Look& look, const Vantage& vantage);
  void tell_pilot(const Look& look);

  Loop& loop_ = Loop::current();
  const SightingSettings settings_;
  const Facts facts_;
  const bool has_folder_ = !settings_.folder.empty(), is_live_;
  const std::stop_token patience_;
  const Telemetry& telemetry_;
  Logbook& logbook_;
  AlertChannel& pilot_;

  // The frame's path has these.
  std::map<int, bool> wanted_;  // by class
  Nanoseconds next_note_ = Nanoseconds::min(), next_look_ = Nanoseconds::min();

  mutable std::mutex mutex_;  // covers the four below
  PhotoChooser chooser_;
  std::vector<int> marks_;  // that wait for a frame
  int copies_ = 0;          // among the notes
  std::string banner_;

  Locator locator_;
  Merger merger_;
  Alerts alerts_{logbook_};
  std::optional<Nanoseconds> start_;
  UtcTime utc_at_zero_;  // of the frames' clock
  bool has_aircrafts_time_ = false;
  Look last_look_;
  std::optional<PathPoint> last_point_;
  Watch timer_;
  Subscription marking_;
  std::optional<Inbox<Note>> notes_;
};

Spotter::Spotter(const Settings& settings, const Facts& facts, Frames& frames,
                 const Telemetry& telemetry, Logbook& logbook, Controls& controls,
                 AlertChannel& pilot)
    : settings_(settings.get<SightingSettings>()),
      facts_(facts),
      is_live_(settings.mode() != Mode::kSinglePass),
      patience_(frames.clean.patience),
      telemetry_(telemetry),
      logbook_(logbook),
      pilot_(pilot),
      locator_(view_of(FlightSettings::of(settings), facts.footage)),
      merger_(logbook, facts.is_still && facts.is_still()) {
  logbook_.open();
  marking_ = controls.marks.subscribe([this](int& id) {
    id = has_folder_ ? logbook_.new_id() : 0;
    const std::lock_guard lock(mutex_);
    if (id) marks_.push_back(id);
  });
  Inbox<Note>::Rules rules{kMostNotes, "sightings cannot keep up, and may miss something"};
  if (is_live_) {
    timer_ = watch_interval(100ms, [this] { read_notes(uptime() - kTelemetryWait); });
  } else {
    rules.capacity = kMostCopies - 2;  // so that no photo is passed over
    rules.on_arrival = [this] { loop_.post([this] { read_notes(Nanoseconds::max()); }); };
  }
  notes_.emplace(frames.clean, rules, std::bind_front(&Spotter::note, this));
}

bool Spotter::is_wanted(const vision::Object& object) {
  const auto [entry, is_new] = wanted_.try_emplace(object.class_id, true);
  if (is_new && !settings_.classes.empty()) {
    entry->second = vision::is_listed(settings_.classes, object.label, object.class_id);
  }
  // A box that lingers after its object was lost may be anywhere.
  return entry->second && object.track && object.found_in.any();
}

// With no result, as while inference is down, the path is still recorded, and marks are taken.
std::optional<Note> Spotter::note(const Frame& frame) {
  std::unique_lock lock(mutex_);
  if (frame.time() < next_look_ && marks_.empty()) return std::nullopt;
  Note note{frame.time(), Owned<GstCaps>(gst_caps_ref(frame.caps.get()))};
  for (const gst::Attachment& carried : gst::attachments_of(frame.buffer.get())) {
    // Between results, boxes are only the tracker's guess.
    if (carried.tracked && carried.fresh) note.report = carried.report;
  }
  if (!note.report && marks_.empty() && note.time < next_note_) return std::nullopt;
  next_note_ = note.time + 3 * kLookInterval;
  if (note.report) {
    next_look_ = note.time + kLookInterval;
    for (const vision::Object& object : note.report->objects) {
      if (is_wanted(object)) note.objects.push_back(&object);
    }
    if (has_folder_ && copies_ < kMostCopies)
      note.subjects = chooser_.choose(note.objects, note.time);
  }
  if (copies_ < 2 * kMostCopies) note.marks = std::exchange(marks_, {});
  if (note.marks.empty() && note.subjects.empty()) return note;
  ++copies_;
  lock.unlock();
  note.copy = frame.copy();
  cut_from_scan(frame, note);
  return note;
}

void Spotter::describe(Status& status) const {
  std::unique_lock lock(mutex_);
  status.banner = banner_;
  lock.unlock();
  status.keeps_marks = has_folder_;
  status.unsaved = has_folder_ ? logbook_.unsaved(kSavingTime).size() : 0;
  if (status.unsaved == 0) return;
  status.faults.push_back(
      {"UNSAVED", concat(status.unsaved, status.unsaved == 1 ? " sighting is" : " sightings are",
                         " only in memory. Download this run under Files before you stop")});
}

void Spotter::finish() {
  marking_.reset();
  read_notes(Nanoseconds::max());
  notes_.reset();
  merger_.finish();
  // No frame came for these.
  if (start_)
    add_marks(marks_, last_look_, {.view = decltype(Vantage::view)("no picture")}, nullptr);
}

void Spotter::read_notes(Nanoseconds until) {
  while (const auto next = notes_->take([until](const Note& one) { return one.time <= until; })) {
    if (!is_live_) logbook_.await_room_for_photos(patience_);
    read(*next);
    const std::lock_guard lock(mutex_);
    copies_ -= next->copy.buffer != nullptr;
    for (const int track : merger_.take_jumps()) chooser_.forget(track);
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
    utc_at_zero_ = facts_.filmed_at.value_or(system_time()) - since_zero(note.time);
  }
  if (is_first) {
    logbook_.begin(utc_at_zero_ + since_zero(note.time), facts_.footage.name);
  } else if (!was_sure && abs(utc_at_zero_ - before) > kLeastClockStep) {
    merger_.step_clock(utc_at_zero_ - before);
  }
  return utc_at_zero_ + since_zero(note.time);
}

void Spotter::read(const Note& note) {
  GstVideoInfo video;
  if (!gst_video_info_from_caps(&video, note.format.get())) return;
  const Vantage vantage = locator_.at(telemetry_, note.time,
                                      {video.width, video.height, 1.0 * video.par_n / video.par_d});
  Look look{.utc = time_of(note, vantage.utc), .view = vantage.view};
  look.seconds = std::chrono::duration<double>(note.time - *start_).count();
  if (vantage.position) look.aircraft = vantage.position->place;
  if (note.report) look.threshold = note.report->threshold;
  last_look_ = look;
  for (const vision::Object* object : note.objects) {
    look.glimpses.push_back(glimpse_of(*object, vantage.view));
  }
  const PhotoPtr whole = note.copy.buffer ? photograph(note, look) : nullptr;
  add_marks(note.marks, look, vantage, whole);
  merger_.take(look);
  extend_path(look, vantage);
  tell_pilot(look);
}

// It returns the picture for the marks, if there are any.
PhotoPtr Spotter::photograph(const Note& note, Look& look) const {
  const auto surroundings = surroundings_of(note.copy);
  const int width = note.copy.info().width;
  for (size_t i = 0; i < note.objects.size(); ++i) {
    const vision::Object* object = note.objects[i];
    if (std::ranges::find(note.subjects, object) == note.subjects.end()) continue;
    const auto sharp = note.from_scan.find(object);
    look.glimpses[i].photo = take_photo(
        sharp == note.from_scan.end() ? cut_out(note.copy, object->box, width)
                                      : Cutout{sharp->second.pixels.share(), sharp->second.box},
        object->box, photo_quality(*object), surroundings, is_live_);
  }
  if (note.marks.empty()) return nullptr;
  return take_photo(cut_out(note.copy, vision::kWholeFrame, width), vision::kWholeFrame, 0,
                    surroundings, is_live_)
      ->develop();
}

void Spotter::add_marks(const std::vector<int>& ids, const Look& look, const Vantage& vantage,
                        const PhotoPtr& photo) {
  if (ids.empty()) return;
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
  for (const int id : ids) {
    mark.id = id;
    logbook_.put(mark, photo);
    alerts_.add_mark(id, look.seconds);
  }
  // A single pass outruns the disk, and would say that the mark is not saved.
  if (!is_live_) logbook_.await_saving(mark.id, kSavingTime);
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
    pilot_.send(*line);
  }
  const std::lock_guard lock(mutex_);
  banner_ = alerts_.banner(look.seconds);
}

}  // namespace

template <>
void plan_part<"spotter">(Plan& plan, Frames& frames, Telemetry& telemetry, Logbook& logbook,
                          Controls& controls, AlertChannel& pilot, ClassChecker& check_classes) {
  const auto own = plan.declare<SightingSettings>();
  if (own.folder.empty() && own.classes.empty()) return;
  if (!plan.facts.tracks) {
    refuse(
        "sightings are made from tracks, so leave out --no-track, or track = false under "
        "[inference]");
  }
  plan.facts.finds_sightings = plan.facts.needs_telemetry = true;
  const auto check = [&, settings = plan.settings] {
    const Locator trial(settings.get<ViewSettings>());
    check_wanted(settings, check_classes);
  };
  const auto open = [&, settings = plan.settings, check, facts = plan.facts] {
    check();
    return std::make_unique<Spotter>(settings, facts, frames, telemetry, logbook, controls, pilot);
  };
  plan.add(
      {.tag = "spotter", .name = "sightings", .alarm = "NO ALERTS", .check = check, .open = open});
}

}  // namespace tpu::feed
