#include "plugins/vision/track/tracker.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "plugins/vision/track/timeline.h"
#include "plugins/vision/track/track_set.h"
#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

constexpr size_t kUsualObjects = 128;
constexpr double kLongestHold = 3;  // seconds for which the slowest detector's boxes stay

void check_time(std::string_view name, double seconds) {
  if (!std::isfinite(seconds) || seconds < 0) {
    fail(ErrorCode::kInvalidArgument, "the tracker's ", name, " time is ", seconds,
         "; give 0 or more seconds");
  }
}

}  // namespace

struct Tracker::State {
  explicit State(const TrackerOptions& given)
      : options(given), tracks(std::max(given.memory_time, given.fade_time)), spare(kUsualObjects) {
    output.task = Task::kDetect;
    output.objects.reserve(kUsualObjects);
    shown.reserve(kUsualObjects);
  }

  void forget();
  void follow_frame(const Frame& frame, std::optional<int64_t> pts_ns,
                    const std::optional<FrameMotion>& measured);
  bool is_new(const Result& result);
  void take(const Result& result);
  bool is_shown(const Track& track) const;
  void project();

  TrackerOptions options;
  View view;
  FrameClock clock;
  std::optional<MotionEstimator> estimator;
  FrameMotion motion;
  CameraPath path;
  TrackSet tracks;

  uint64_t frames = 0;
  /// The sequence and pts of the last results, each at the place that its sequence gives.
  std::array<std::pair<uint64_t, std::optional<int64_t>>, 32> taken{};
  bool took_new = false;
  double arrived = 0;  // when the last result did
  double pace = 0;     // the time that the next may be expected to take

  Result output;
  std::vector<Target> targets;
  std::vector<const Track*> shown;
  std::vector<Object> spare;  // keeps the buffers of objects that are not in the output
};

void Tracker::State::forget() {
  tracks.clear();
  path.clear();
  if (estimator) estimator->forget();
}

void Tracker::State::follow_frame(const Frame& frame, std::optional<int64_t> pts_ns,
                                  const std::optional<FrameMotion>& measured) {
  const FrameFormat& format = frame.format;
  check_size(format);
  if (format.width != output.width || format.height != output.height) {
    forget();
    clock.restart();
    view = {1, static_cast<float>(format.height) / format.width};
  }
  if (!clock.advance(pts_ns)) forget();
  motion = {.since_pts_ns = std::exchange(output.pts_ns, pts_ns)};
  output.width = format.width;
  output.height = format.height;
  if (!options.camera_motion) return;
  if (!estimator || estimator->format() != format) estimator.emplace(format);
  if (measured && measured->since_pts_ns && measured->since_pts_ns == motion.since_pts_ns) {
    motion.camera = measured->camera;
    estimator->forget();
  } else {
    motion.camera = estimator->measure(frame, output.objects);
  }
  path.add(clock.now(), clock.interval(), motion.camera);
}

bool Tracker::State::is_new(const Result& result) {
  const std::pair identity(result.sequence, result.pts_ns);
  return result.sequence == 0 ||
         std::exchange(taken[result.sequence % taken.size()], identity) != identity;
}

void Tracker::State::take(const Result& result) {
  output.task = result.task == Task::kPose ? Task::kPose : Task::kDetect;
  output.sequence = result.sequence;
  output.backend = result.backend;
  output.inference_ms = result.inference_ms;
  output.threshold = result.threshold;
  const std::optional<double> computed = clock.time_of(result.pts_ns);
  if (!computed) return;
  const double last = tracks.time().value_or(*computed);
  // One from an earlier frame than the last says nothing new. Coarse timestamps only seem so.
  if (*computed < last - 1.5 * clock.interval()) return;
  const double time = std::max(*computed, last);
  // A long silence is a fault, not a new pace, unless it happens again.
  const double gap = std::clamp(time - last, 0.8 * pace, 4 * pace + options.fade_time);
  pace = tracks.time() ? gap : clock.now() - time;
  arrived = clock.now();
  tracks.update(result, view, time, path.take_until(time));
}

bool Tracker::State::is_shown(const Track& track) const {
  if (!track.id) return false;
  // However slow the detector, what it last saw stays until its next result is overdue.
  if (!track.missed() && clock.now() - arrived <= std::min(1.5 * pace, kLongestHold)) return true;
  // A box that was only glimpsed does not linger.
  const bool established = !track.missed() || track.seen > track.born;
  return established && clock.now() - track.vouched <= options.fade_time;
}

void Tracker::State::project() {
  shown.clear();
  for (const Track& track : tracks.tracks()) {
    if (is_shown(track)) shown.push_back(&track);
  }
  std::sort(shown.begin(), shown.end(), [](const Track* a, const Track* b) {
    return a->score != b->score ? a->score > b->score : a->id < b->id;
  });

  std::vector<Object>& objects = output.objects;
  std::move(objects.begin(), objects.end(), spare.begin());
  objects.clear();
  if (spare.size() < shown.size()) spare.resize(shown.size());
  const auto elapsed = static_cast<float>(clock.now() - tracks.time().value_or(0));
  for (const Track* track : shown) {
    Object& object = spare[objects.size()];
    if (track->project(elapsed, path.remaining(), view, object)) {
      const bool is_carried = tracks.time().value_or(0) - track->seen >
                              std::chrono::duration<double>(kJustSeen).count();
      object.found_in = is_carried ? FoundIn{false, false} : track->found_in;
      objects.push_back(std::move(object));
    }
  }
}

Tracker::Tracker(const TrackerOptions& options) {
  check_time("fade", options.fade_time);
  check_time("memory", options.memory_time);
  state_ = std::make_unique<State>(options);
}

Tracker::Tracker(Tracker&&) noexcept = default;
Tracker& Tracker::operator=(Tracker&&) noexcept = default;
Tracker::~Tracker() = default;

const Result& Tracker::track(const Frame& frame, std::optional<int64_t> pts_ns,
                             const Result* latest) {
  if (latest && !has_objects(*latest)) {
    state_->took_new = state_->is_new(*latest);
    return *latest;
  }
  advance(frame, pts_ns);
  if (latest) take(*latest);
  return project();
}

void Tracker::advance(const Frame& frame, std::optional<int64_t> pts_ns,
                      const std::optional<FrameMotion>& measured) {
  ++state_->frames;
  state_->took_new = false;
  state_->follow_frame(frame, pts_ns, measured);
}

void Tracker::take(const Result& result) {
  if (!state_->is_new(result)) return;
  state_->took_new = true;
  state_->take(result);
}

const Result& Tracker::project() {
  state_->project();
  return state_->output;
}

uint64_t Tracker::frames() const { return state_->frames; }

const FrameMotion& Tracker::motion() const { return state_->motion; }

std::span<const Target> Tracker::targets() {
  State& state = *state_;
  const auto elapsed = static_cast<float>(state.clock.now() - state.tracks.time().value_or(0));
  state.targets.clear();
  Object object;
  for (const Track& track : state.tracks.tracks()) {
    if (track.project(elapsed, state.path.remaining(), state.view, object))
      state.targets.push_back({object.box, track.id != 0, track.found_in});
  }
  return state.targets;
}

bool Tracker::took_new_result() const { return state_->took_new; }

void Tracker::reset() {
  state_->forget();
  state_->clock.restart();
  state_->taken = {};
}

}  // namespace tpu::vision
