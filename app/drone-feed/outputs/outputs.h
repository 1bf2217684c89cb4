#pragma once

#include <atomic>
#include <list>
#include <mutex>

#include "app/drone-feed/flight/telemetry/switches.h"
#include "app/drone-feed/outputs/output.h"
#include "app/drone-feed/video/encoder.h"

namespace tpu::feed {

std::vector<OutputPlan> plan_outputs(const Settings& settings);
bool needs_encoder(const std::vector<OutputPlan>& plans);

/// Hands each picture to every output, through the one encoder for those that take H.264.
class Outputs final : public OutputHost {
 public:
  /// Returns at once. Unless the run is unattended, an output whose settings are wrong ends the
  /// main loop. With --once, any failure does.
  explicit Outputs(const Settings& settings, SettingsChanger changer = {});
  ~Outputs();

  /// Whether each output has opened, or has failed to and will try again.
  bool have_tried() const;
  bool have_room() const;
  /// Shows a picture that has yet to be drawn on.
  void show_clean(const Frame& frame);
  /// Takes a finished picture, from any thread.
  void push(Frame frame);
  void set_bitrate(int kbps);
  /// Announces the outputs that have opened since the last call.
  void announce();
  /// Lets the queued frames through, and closes the outputs. False if one is still open at that
  /// uptime().
  bool finish(Nanoseconds deadline);
  /// After that, throws Error if sightings that were to be kept never reached the disk.
  void check_for_losses() const;

  /// Takes what the rest of the program knows. status() adds what the outputs know.
  void publish(Status status);
  Status status() const override;
  void request_keyframe() override;
  Telemetry& telemetry() override { return telemetry_; }
  Logbook& logbook() override { return logbook_; }
  Controls& controls() override { return controls_; }
  void alert(const std::string& text) override;
  int mark() override;
  const SettingsChanger& settings_changer() const override { return changer_; }
  /// Pictures that have left the encoder or, if there is none just now, have gone to the outputs.
  uint64_t delivered() const { return delivered_; }
  std::string_view encoder_name() const;

 private:
  struct Entry {
    Entry(const OutputPlan& plan, Fatal fatal, Outputs& host);

    std::string alarm;
    Supervised<Output> output;
    bool announced = false;
  };

  std::unique_ptr<Encoder> make_encoder(Settings settings);
  template <class Action>
  void for_each(const Action& action) const {
    for (const Entry& entry : entries_) entry.output.with(action);
  }

  const SettingsChanger changer_;
  Telemetry telemetry_;
  Controls controls_;
  Logbook logbook_;
  const std::string sightings_folder_;
  std::atomic<uint64_t> delivered_ = 0;
  std::mutex order_mutex_;  // covers switches_, and keeps pictures in order
  Switches switches_;
  std::atomic<Nanoseconds> last_time_ = Nanoseconds(-1);
  mutable std::mutex status_mutex_;  // covers the two below
  Status published_;
  Owned<GstCaps> format_;
  std::atomic<int> bitrate_kbps_;
  std::optional<Supervised<Encoder>> encoder_;  // if an output needs one
  std::list<Entry> entries_;
};

}  // namespace tpu::feed
