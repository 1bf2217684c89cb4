#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "models/store/open_model.h"
#include "plugins/gst/engine/pacer.h"
#include "plugins/gst/engine/report.h"
#include "plugins/vision/analyzer.h"

namespace tpu::gst {

struct EngineOptions {
  store::ModelRequest request;  // the engine's own warnings go to its on_warning too
  vision::AnalyzerOptions analyzer;
  /// Hears of each result: on the streaming thread, or when live on the engine's own.
  std::function<void(const Report&)> on_report;
};

/// What may change between two frames.
struct Tuning {
  vision::DecodeSettings decode;
  std::string classes;  // as the user wrote them; they replace those of `decode`
  int interval = 1;     // the fewest frames from one inference to the next
};

struct EngineStats {
  Backend backend = Backend::kAuto;
  bool live = false;
  SessionStats device;
  uint64_t frames = 0, prepared = 0, inferences = 0;
  double frame_rate = 0, inference_rate = 0;
  double result_age_ms = -1;
  double scale_ms = 0, inference_ms = 0, decode_ms = 0, draw_ms = 0;
};

/// Loads the model and checks the settings against it, as the engine will, but touches no device.
/// Returns whether the engine would look for a Coral. Throws Error.
bool check_without_device(const EngineOptions& options, const Tuning& tuning);

/// Frames in, results out. Until go_live() it blocks: submit() returns with the frame's own result.
/// One thread, the streaming thread, calls it, except where another is named.
class Engine {
 public:
  /// Throws Error.
  Engine(EngineOptions options, const Tuning& tuning);
  ~Engine();

  const vision::Interpretation& interpretation() const { return analyzer_.interpretation(); }

  /// From now on nothing waits for the device, and a thread of the engine's does the decoding.
  void go_live();
  /// A list of classes that the model does not have gets a warning, and the old one stays.
  void tune(const Tuning& tuning);
  void set_format(const vision::FrameFormat& format);
  /// The time between frames that the source declares, or zero. It serves until one is measured.
  void expect_frame_period(Duration period);

  /// Call it once for each frame. True: submit() this one.
  bool frame_arrived();
  /// Keeps nothing of the frame. Throws Error, though never for a fault when live.
  void submit(const vision::Frame& frame, std::optional<int64_t> pts_ns);
  /// The result for the frame to carry; null if there is none, or it has gone stale.
  ReportPtr current() const;
  void count_drawing(Duration time);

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
    std::optional<int64_t> pts_ns;
    int width = 0, height = 0;
    vision::Placement placement;
    vision::DecodeSettings settings;
    Time arrived;
    uint64_t epoch = 0;
  };

  void warn(const std::string& text) const;
  size_t device_count() const;
  Duration spacing() const;
  void collect_until_stopped();
  void finish_live(Slot slot);
  Pacer::Timing publish(Slot slot);
  bool latest_is_fresh(Time now) const;

  EngineOptions options_;
  store::OpenModel model_;
  Session& session_;
  vision::Analyzer analyzer_;
  std::vector<Job> jobs_;  // by slot index; whoever holds the slot owns its job

  // The streaming thread's.
  std::optional<vision::Scaler> scaler_;
  vision::FrameFormat format_;
  vision::DecodeSettings settings_;
  int frames_to_skip_ = 0;

  // Under mutex_, which is never held while scaling, decoding or calling out.
  mutable std::mutex mutex_;
  std::condition_variable progress_;
  Pacer pacer_;
  bool live_ = false;
  std::atomic<bool> interrupted_ = false;  // the session reads it without the lock
  int interval_ = 1;
  Duration expected_period_{};
  uint64_t epoch_ = 0, prepared_ = 0;
  ReportPtr latest_;
  Time latest_arrived_, latest_expires_, last_frame_;
  RateMeter frames_, inferences_;
  Average frame_period_, scale_time_, inference_time_, decode_time_, draw_time_;

  uint64_t sequence_ = 0;  // the decoding thread's
  std::atomic<bool> stopping_ = false;
  std::thread collector_;
};

}  // namespace tpu::gst
