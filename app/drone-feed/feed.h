#pragma once

#include <memory>

#include "app/common/computer.h"
#include "app/drone-feed/base/notifier.h"
#include "app/drone-feed/base/status_line.h"
#include "app/drone-feed/command_line.h"
#include "app/drone-feed/outputs/outputs.h"
#include "app/drone-feed/video/annotator.h"
#include "app/drone-feed/video/source.h"

namespace tpu::feed {

/// The running program: source, annotator and outputs, and the pictures that stand in for the
/// first two. Nothing here waits for a file, a device or the network.
class Feed {
 public:
  /// Starts everything. A failure that is not retried ends the main loop.
  Feed(CommandLine line, Settings settings);

  /// Reads and checks the configuration again, and then applies what can change while running.
  void reload();
  void print_counters();
  /// Stops the source, and lets its last frames through to the outputs. False if a part is stuck,
  /// in which case destroying the Feed would wait for it.
  bool finish();
  void check_for_losses() const { outputs_.check_for_losses(); }

 private:
  std::unique_ptr<Annotator> make_annotator();
  void start_when_ready();
  void on_captured(Frame frame, Nanoseconds into_video);
  void tick();
  void announce();
  bool has_no_signal() const;
  bool is_inferring() const {
    return annotator_.with([](const Annotator&) {});
  }
  void update_no_signal();
  void update_boxes();
  Status refresh_status();
  void update_status();
  std::future<Properties> request_change(const SettingsChange& wanted);
  void change(const SettingsChange& wanted, std::promise<Properties>& outcome);
  /// Gives the keys that took effect.
  std::vector<std::string> apply(const Settings& fresh);
  bool apply(const std::string& key, const Settings& fresh);

  CommandLine line_;
  std::mutex settings_mutex_;  // held to change settings_, and to read it off the main thread
  Settings settings_;
  Properties live_settings_;  // of those
  Notifier notifier_;
  Undervoltage undervoltage_;
  bool announced_ = false, inference_announced_ = false, ran_its_time_ = false;
  bool boxes_hidden_ = false;
  bool reload_due_ = false;  // SIGHUP came before the reloader had started
  Nanoseconds status_due_{0};
  std::atomic<uint64_t> captured_frames_ = 0, filler_frames_ = 0;

  // Frames flow from the last of these to the first, so that is the order in which they end.
  Outputs outputs_;
  std::unique_ptr<Pipeline> no_signal_;
  std::unique_ptr<Pipeline> bypass_;  // for frames while there is no annotator
  Supervised<Annotator> annotator_;
  Supervised<Source> source_;
  Supervised<Part> reloader_;
  Watch ticker_, end_of_run_;
};

}  // namespace tpu::feed
