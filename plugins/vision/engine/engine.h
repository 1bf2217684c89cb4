#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "plugins/vision/analyzer.h"
#include "plugins/vision/engine/backlog.h"
#include "plugins/vision/engine/pacer.h"
#include "plugins/vision/engine/report.h"
#include "plugins/vision/regions/survey.h"

namespace tpu::vision {

struct EngineOptions {
  AnalyzerOptions analyzer;
  /// The same rules hold as for SessionOptions::on_warning.
  std::function<void(const std::string&)> on_warning;
  /// Hears of each result: on the streaming thread, or when live on the engine's own.
  /// The slot still holds the tensors of its last inference, if it had any.
  std::function<void(const Report&, Slot&)> on_report;
  RegionOptions regions;
};

/// The slots that a live session should have if RegionOptions::splits_frames(): enough to keep a
/// Coral busy from one frame to the next at 4 frames a second.
inline constexpr int kSlotsForRegions = 12;

/// What may change between two frames.
struct Tuning {
  DecodeSettings decode;
  std::string classes;                // as the user wrote them; they replace those of `decode`
  int interval = 1;                   // the fewest frames from one inference to the next
  bool max_detections_given = false;  // if not, tiles raise it
};

struct EngineStats {
  Backend backend = Backend::kAuto;
  bool live = false;
  SessionStats device;
  uint64_t frames = 0, prepared = 0, inferences = 0;
  double frame_rate = 0, inference_rate = 0;
  double result_age_ms = -1;
  Detail detail;
  double scale_ms = 0, inference_ms = 0, decode_ms = 0, draw_ms = 0;
};

/// The picture that a model's input was made from.
struct InputPicture {
  std::optional<int64_t> pts_ns;
  int width = 0, height = 0;
  Placement placement;
};

/// What a frame carries.
struct Carried {
  ReportPtr report;                   // null if there is none, or it has gone stale
  bool fresh = false;                 // no earlier frame carried it
  std::vector<ReportPtr> superseded;  // those before it that no frame carried, oldest first
  ReportPtr in_view;                  // see Survey::in_view(); null if `report` says it all
  std::optional<FrameMotion> motion;
};

/// Frames in, results out. Until go_live() it blocks: submit() returns with the frame's own result.
/// One thread, the streaming thread, calls it, except where another is named.
class Engine {
 public:
  /// Throws Error.
  Engine(std::unique_ptr<Session> session, EngineOptions options, const Tuning& tuning);
  ~Engine();

  Session& session() { return *session_; }
  const Analyzer& analyzer() const { return analyzer_; }

  /// From now on nothing waits for the device, and a thread of the engine's does the decoding.
  void go_live();
  /// Classes that the model does not have, or sizes that contradict each other, get a warning,
  /// and the old ones stay.
  void tune(const Tuning& tuning);
  /// Throws Error if the model takes no picture.
  void set_format(const FrameFormat& format);
  /// The time between frames that the source declares, or zero. It serves until one is measured.
  void expect_frame_period(Duration period);

  /// Call it once for each frame. True: submit() this one.
  bool frame_arrived();
  /// Keeps no pixel of the frame or its scan. Throws Error, though never for a fault when live.
  void submit(const Frame& frame, std::optional<int64_t> pts_ns, const Aids& aids = {});
  /// The result for the frame that arrived last.
  Carried carry();
  /// For an input that the caller has made itself, and run on session(). Throws Error.
  ReportPtr decode(Slot slot, const InputPicture& picture);
  void count_drawing(Duration time);

  /// Whether every inference has been reported.
  bool is_idle() const;
  /// Numbers its results, and counts, on from an idle engine that it replaces before any frame.
  void continue_from(const Engine& earlier);
  /// Waits until the inferences under way have been reported.
  void drain();
  /// Makes drain() and a blocking submit() give up, until reset(). Any thread may call it.
  void interrupt();
  /// Later frames will carry no result of earlier ones.
  void reset();

  /// Any thread may call it.
  EngineStats stats() const;

 private:
  /// What is known of the frame in a slot.
  struct Job {
    InputPicture picture;
    Look look;
    DecodeSettings settings;
    Time arrived;
    uint64_t epoch = 0;
  };

  void warn(const std::string& text) const;
  void describe_job(const Slot& slot, const InputPicture& picture, Time arrived);
  Duration spacing() const;
  bool has_time_for_more(Time now, bool ready, size_t running) const;
  bool prepare(Slot& slot, const Frame& frame, const Aids& aids);
  void submit_live(const Frame& frame, const Aids& aids, const InputPicture& picture);
  void run_blocking(const Frame& frame, const Aids& aids, const InputPicture& picture);
  void learn_results();
  void collect_until_stopped();
  void finish_live(Slot slot);
  Look read(Slot& slot);
  Time publish(Slot& slot, std::span<Look> looks);
  bool latest_is_fresh(Time now) const;

  EngineOptions options_;
  std::unique_ptr<Session> session_;
  size_t devices_;  // the CPU counts as one
  Analyzer analyzer_;
  std::unique_ptr<Survey> survey_;
  std::vector<Job> jobs_;  // by slot index; whoever holds the slot owns its job

  // The streaming thread's.
  FrameFormat format_;
  DecodeSettings settings_;
  int frames_to_skip_ = 0;
  bool wants_inference_ = true;  // on the frame that arrived last
  Backlog backlog_{usable_cores()};

  // Under mutex_, which is never held while scaling, decoding or calling out.
  mutable std::mutex mutex_;
  std::condition_variable progress_;
  Pacer pacer_;
  bool live_ = false;
  std::atomic<bool> interrupted_ = false;  // the session reads it without the lock
  int interval_ = 1;
  Duration expected_period_{};
  uint64_t epoch_ = 0, prepared_ = 0;
  Detail detail_;
  ReportPtr latest_;
  std::vector<ReportPtr> uncarried_, unlearnt_;  // oldest first
  Time latest_arrived_, latest_expires_, last_frame_;
  RateMeter frames_, inferences_;
  Average frame_period_, scale_time_, inference_time_, decode_time_, draw_time_;

  uint64_t sequence_ = 0;  // the decoding thread's
  std::atomic<bool> stopping_ = false;
  std::thread collector_;
};

}  // namespace tpu::vision
