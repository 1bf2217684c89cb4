#pragma once

#include <memory>
#include <optional>

#include "app/drone-feed/command_line.h"
#include "app/drone-feed/outputs/outputs.h"
#include "app/drone-feed/outputs/snapshot.h"
#include "app/drone-feed/service/mavlink_link.h"
#include "app/drone-feed/service/notifier.h"
#include "app/drone-feed/service/status_line.h"
#include "app/drone-feed/stages/annotator.h"
#include "app/drone-feed/stages/source.h"

namespace tpu::feed {

/// The running program: source, annotator, outputs, and the "no signal" picture that stands in
/// for the first two.
class Feed {
 public:
  /// Starts everything. Throws Error.
  Feed(CommandLine line, Settings settings);
  ~Feed();

  /// Reads the configuration again, and applies what can change while running.
  void reload();
  void print_counters() const;
  /// Stops the source, and lets its last frames through to the outputs.
  void finish();

 private:
  void on_picture(Frame frame);
  void on_result(std::string_view json);
  void tick();
  void announce();
  void update_no_signal();
  void update_status();
  bool apply(const std::string& key, const Settings& fresh);
  mavlink::CameraState describe_camera(const std::optional<Endpoint>& peer) const;

  CommandLine line_;
  Settings settings_;
  Notifier notifier_;
  Undervoltage undervoltage_;
  bool announced_ = false;
  Nanoseconds status_due_{0};
  std::atomic<uint64_t> filler_frames_ = 0;

  // In the order of their checks: the annotator, which empties the results file, comes last.
  Source source_;
  std::unique_ptr<Snapshot> snapshot_;
  Outputs outputs_;
  std::unique_ptr<MavlinkLink> mavlink_;
  std::unique_ptr<Annotator> annotator_;
  std::unique_ptr<Pipeline> no_signal_;
  Watch ticker_, end_of_run_;
};

}  // namespace tpu::feed
