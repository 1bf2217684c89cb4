// The part that turns tracks into sightings and alerts. On the frame's path it only notes the
// result, and now and then copies a frame. Its own thread does the rest, and touches no disk.
#include "app/drone-feed/base/frames.h"
#include "app/drone-feed/base/part.h"
#include "app/drone-feed/flight/telemetry/demo_autopilot.h"
#include "app/drone-feed/flight/telemetry/locator.h"
#include "app/drone-feed/search/alerts.h"
#include "app/drone-feed/search/merger.h"
#include "app/drone-feed/search/photos.h"
#include "app/drone-feed/search/plotter.h"
#include "app/drone-feed/search/searches.h"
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
constexpr size_t kMostNotes = 200, kMostInferences = 64;
/// For the earlier runs to be read, at the start. The notes hold more than this.
constexpr auto kResumingTime = 10s;
constexpr int kMostCopies = 4;
/// Of crops from one frame's scan. The rest come from its picture, so the camera does not wait.
constexpr float kMostScanShare = 0.25;
/// A clock that moves by less is only being kept right.
constexpr auto kLeastClockStep = 2s;
constexpr auto kSavingTime = 3s;

/// Throws Error, which starts with "classes: ", if the model lacks one of them.
using ClassChecker = void(const Settings&, const std::string& classes);

struct Mark {
  LogbookPtr run;  // that gave it its number
  int id = 0;
};

/// What the frame's path leaves for the spotter's thread.
struct Note {
  Nanoseconds time;
  Owned<GstCaps> format;
  vision::ReportPtr report;                     // it may be null
  std::vector<const vision::Object*> objects;   // those in it of the wanted classes
  std::vector<const vision::Object*> subjects;  // those of them to be photographed
  Frame copy;                                   // if there are any, or a mark
  std::vector<Mark> marks;
  std::map<const vision::Object*, Cutout> from_scan;  // for subjects
  std::vector<vision::ReportPtr> inferences;          // since the last note
};

/// What begins again with a new search.
struct Run {
  Run(LogbookPtr entries, bool is_still)
      : logbook(std::move(entries)), merger(*logbook, is_still) {}

  void finish() {
    merger.finish();
    plotter.enter_searched();
  }

  const LogbookPtr logbook;
  Merger merger;
  Alerts alerts{*logbook};
  Plotter plotter{*logbook};
  std::optional<Nanoseconds> start;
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
          Searches& searches, const Footage& footage, Controls& controls, AlertChannel& pilot,
          Channel<const Status>& reports);
  ~Spotter() override { searches_.close_entries(); }

  void describe(Status& status) const override;
  void finish() override;

 private:
  std::optional<Note> note(const Frame& frame);
  bool is_wanted(const vision::Object& object);
  void read_notes(Nanoseconds until);
  void follow_search();
  void read(const Note& note);
  PhotoPtr photograph(const Note& note, Look& look) const;
  UtcTime time_of(const Note& note, std::optional<UtcTime> by_aircraft);
  void add_marks(const std::vector<Mark>& marks, const Look& look, const Vantage& vantage,
                 const PhotoPtr& photo);
  void plot_searched(const Note& note, FrameShape shape);
  void tell_pilot(const Look& look);

  Loop& loop_ = Loop::current();
  const SightingSettings settings_;
  const Facts facts_;
  const bool has_folder_ = !settings_.folder.empty(), is_live_;
  const std::stop_token patience_;
  const Telemetry& telemetry_;
  Searches& searches_;
  const Footage& footage_;
  AlertChannel& pilot_;
  const Nanoseconds resuming_ends_ = uptime() + kResumingTime;
  std::atomic<bool> detects_people_;

  // The frame's path has these.
  std::map<int, bool> wanted_;  // by class
  Nanoseconds next_note_ = Nanoseconds::min(), next_look_ = Nanoseconds::min();
  std::vector<vision::ReportPtr> inferences_;

  mutable std::mutex mutex_;  // covers the four below
  PhotoChooser chooser_;
  std::vector<Mark> marks_;  // that wait for a frame
  int copies_ = 0;           // among the notes
  std::string banner_;

  Locator locator_;
  SearchPtr search_;
  std::unique_ptr<Run> run_;
  UtcTime utc_at_zero_;  // of the frames' clock
  bool has_aircrafts_time_ = false;
  Look last_look_;
  Watch timer_;
  Subscription marking_, reports_, inferred_;
  std::optional<Inbox<Note>> notes_;
};

Spotter::Spotter(const Settings& settings, const Facts& facts, Frames& frames,
                 const Telemetry& telemetry, Searches& searches, const Footage& footage,
                 Controls& controls, AlertChannel& pilot, Channel<const Status>& reports)
    : settings_(settings.get<SightingSettings>()),
      facts_(facts),
      is_live_(settings.mode() != Mode::kSinglePass),
      patience_(frames.clean.patience),
      telemetry_(telemetry),
      searches_(searches),
      footage_(footage),
      pilot_(pilot),
      detects_people_(includes_people(settings.text("inference.classes"))),
      locator_(view_of(FlightSettings::of(settings), facts.footage)) {
  searches_.open_entries();
  follow_search();
  marking_ = controls.marks.subscribe([this](int& id) {
    const LogbookPtr run = searches_.run();
    id = has_folder_ ? run->new_id() : 0;
    const std::lock_guard lock(mutex_);
    if (id) marks_.push_back({run, id});
  });
  reports_ = reports.subscribe([this](const Status& status) {
    detects_people_ = includes_people(status.inference.classes);
  });
  if (includes_people(settings_.classes)) {
    inferred_ = frames.inferred.subscribe([this](const Frame& frame) {
      if (!detects_people_ || inferences_.size() >= kMostInferences) return;
      std::ranges::move(gst::reports_to_record(frame.buffer.get()),
                        std::back_inserter(inferences_));
    });
  }
  Inbox<Note>::Rules rules{kMostNotes, "sightings cannot keep up, and may miss something"};
  if (is_live_) {
    timer_ = watch_interval(100ms, [this] {
      if (has_folder_ && !searches_.has_tried_resuming() && uptime() < resuming_ends_) return;
      read_notes(uptime() - kTelemetryWait);
    });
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
  note.inferences = std::exchange(inferences_, {});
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
  if (has_folder_) searches_.describe(status);
}

void Spotter::finish() {
  marking_.reset();
  read_notes(Nanoseconds::max());
  notes_.reset();
  run_->finish();
  // No frame came for these.
  if (run_->start)
    add_marks(marks_, last_look_, {.view = decltype(Vantage::view)("no picture")}, nullptr);
}

void Spotter::read_notes(Nanoseconds until) {
  while (const auto next = notes_->take([until](const Note& one) { return one.time <= until; })) {
    if (!is_live_) run_->logbook->await_room_for_photos(patience_);
    read(*next);
    const std::lock_guard lock(mutex_);
    copies_ -= next->copy.buffer != nullptr;
    for (const int track : run_->merger.take_jumps()) chooser_.forget(track);
  }
}

void Spotter::follow_search() {
  const SearchPtr search = searches_.present();
  if (std::exchange(search_, search) == search) return;
  if (!run_ || run_->logbook != search->runs.back()) {
    if (run_) run_->finish();
    run_ = std::make_unique<Run>(search->runs.back(), facts_.is_still && facts_.is_still());
    run_->merger.moment_at = [this](double seconds) {
      return footage_.find(run_->start.value_or(0s) + from_seconds(seconds) + kSmallestStep);
    };
    const std::lock_guard lock(mutex_);
    chooser_ = {};
  }
  run_->merger.recall();
}

// A Pi starts with the wrong time, which the network or the aircraft may set later.
UtcTime Spotter::time_of(const Note& note, std::optional<UtcTime> by_aircraft) {
  const auto since_zero = [](Nanoseconds time) { return floor<UtcTime::duration>(time); };
  const bool is_first = !run_->start;
  if (is_first) run_->start = note.time;
  const bool was_sure = std::exchange(has_aircrafts_time_, has_aircrafts_time_ || by_aircraft);
  const UtcTime before = utc_at_zero_;
  if (by_aircraft) {
    utc_at_zero_ = *by_aircraft - since_zero(note.time);
  } else if (is_live_ && !was_sure) {
    utc_at_zero_ = system_time() - since_zero(uptime());
  } else if (is_first && !was_sure) {
    utc_at_zero_ = facts_.filmed_at.value_or(system_time()) - since_zero(note.time);
  }
  if (is_first) {
    run_->logbook->begin(utc_at_zero_ + since_zero(note.time), facts_.footage.name);
  } else if (!was_sure && abs(utc_at_zero_ - before) > kLeastClockStep) {
    run_->merger.step_clock(utc_at_zero_ - before);
  }
  return utc_at_zero_ + since_zero(note.time);
}

void Spotter::read(const Note& note) {
  GstVideoInfo video;
  if (!gst_video_info_from_caps(&video, note.format.get())) return;
  const FrameShape shape{video.width, video.height, 1.0 * video.par_n / video.par_d};
  const Vantage vantage = locator_.at(telemetry_, note.time, shape);
  if (vantage.position) searches_.note_fix(vantage.position->place, vantage.utc);
  follow_search();
  Look look{.utc = time_of(note, vantage.utc), .view = vantage.view};
  look.seconds = std::chrono::duration<double>(note.time - run_->start.value_or(note.time)).count();
  if (vantage.position) look.aircraft = vantage.position->place;
  if (note.report) look.threshold = note.report->threshold;
  last_look_ = look;
  for (const vision::Object* object : note.objects) {
    look.glimpses.push_back(glimpse_of(*object, vantage.view));
  }
  const PhotoPtr whole = note.copy.buffer ? photograph(note, look) : nullptr;
  add_marks(note.marks, look, vantage, whole);
  run_->merger.take(look);
  if (vantage.view) plot_searched(note, shape);
  run_->plotter.note_frame(note.time, look.utc, vantage);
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

void Spotter::add_marks(const std::vector<Mark>& marks, const Look& look, const Vantage& vantage,
                        const PhotoPtr& photo) {
  if (marks.empty()) return;
  Sighting mark{.label = "mark",
                .first_seen = look.utc,
                .last_seen = look.utc,
                .seconds = look.seconds,
                .views = 1,
                .seen_from = look.aircraft,
                .box = vision::kWholeFrame,
                .recording = run_->merger.moment_at(look.seconds)};
  const auto& view = vantage.view;
  if (const auto middle =
          view ? view->locate({0.5, 0.5}) : vision::OrReason<vision::Location>(view.reason)) {
    mark.place = middle->place;
    mark.radius = middle->radius;
  } else {
    mark.why_no_place = middle.reason;
  }
  for (const auto& [run, id] : marks) {
    mark.id = id;
    run->put(mark, photo);
    if (run == run_->logbook) run_->alerts.add_mark(id, look.seconds);
  }
  // A single pass outruns the disk, and would say that the mark is not saved.
  if (!is_live_) run_->logbook->await_saving(mark.id, kSavingTime);
}

// Each inference was of an earlier frame. Between two notes, one look at each part is enough.
void Spotter::plot_searched(const Note& note, FrameShape shape) {
  std::vector<vision::Box> plotted;
  for (const vision::ReportPtr& inference : note.inferences) {
    if (!has_objects(*inference) || !inference->pts_ns) continue;
    std::optional<Vantage> then;
    for (const vision::Shown& shown : inference->shown()) {
      if (std::ranges::find(plotted, shown.area) != plotted.end()) continue;
      plotted.push_back(shown.area);
      if (!then) then = locator_.at(telemetry_, Nanoseconds(*inference->pts_ns), shape);
      if (then->view) run_->plotter.note_searched(*then->view, shown);
    }
  }
}

void Spotter::tell_pilot(const Look& look) {
  for (const int id : run_->merger.take_news()) run_->alerts.add(id);
  if (const auto line = run_->alerts.take_due(look.seconds, look.aircraft)) {
    if (is_live_) say("Sighting:  ", *line);
    pilot_.send(*line);
  }
  const std::lock_guard lock(mutex_);
  banner_ = run_->alerts.banner(look.seconds);
}

}  // namespace

template <>
void plan_part<"spotter">(Plan& plan, Frames& frames, Telemetry& telemetry, Searches& searches,
                          Footage& footage, Controls& controls, AlertChannel& pilot,
                          Channel<const Status>& reports, ClassChecker& check_classes) {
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
    return std::make_unique<Spotter>(settings, facts, frames, telemetry, searches, footage,
                                     controls, pilot, reports);
  };
  using enum Membership::Kind;
  const SourceFacts& source = plan.facts.footage;
  const auto kind = plan.mode == Mode::kSinglePass ? kSinglePass : source.is_demo ? kDemo : kFlight;
  plan.hooks.emplace_back([&searches, kind, name = source.name] {
    searches.set_source(name, kind);
    return Subscription();
  });
  plan.add(
      {.tag = "spotter", .name = "sightings", .alarm = "NO ALERTS", .check = check, .open = open});
}

}  // namespace tpu::feed
