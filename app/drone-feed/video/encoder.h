#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "app/drone-feed/base/frames.h"
#include "app/drone-feed/base/part.h"
#include "app/drone-feed/video/dma_frames.h"
#include "app/drone-feed/video/plans.h"

namespace tpu::feed {

class Encoding;

/// What an Encoder allows the hardware.
struct EncoderLimits {
  Nanoseconds start = std::chrono::seconds(10);  // for its first picture
  Nanoseconds stall = std::chrono::seconds(3);   // for any later one
  /// Before a recipe that failed is tried again. It doubles each time.
  Nanoseconds first_pause = std::chrono::seconds(5);
};

/// The one H.264 encode. A recipe that fails gives way to the next, and the last one's failure is
/// thrown. Meanwhile the better ones are tried on single frames, so the stream has no gap until one
/// of them works. Only the encoder's own thread starts or stops anything.
class Encoder final : public Part {
 public:
  Encoder(const VideoSettings& settings, Frames& frames, EncoderLimits limits = {},
          DmaPool::Allocate allocate = allocate_from_heap);
  ~Encoder() override;

  bool adopt(const Settings& settings) override;
  void describe(Status& status) const override { status.encoder = to_string(recipe_); }
  void finish() override;

 private:
  void push(const Frame& frame);
  Recipe best_for(const Frame& frame) const;
  void encode_waiting();
  void start(const Frame& sample);
  std::unique_ptr<Encoding> withdraw();
  void on_failure(const std::string& reason);
  void give_up(Recipe recipe, const std::string& reason);
  void tick();
  Frame take_sample(bool another);
  void start_trial(const Frame& sample);
  void end_trial();
  void adopt_trial();

  Loop& loop_ = Loop::current();
  VideoSettings settings_;
  Frames& frames_;
  const EncoderLimits limits_;
  const DmaPool::Allocate allocate_;
  const Recipe best_;  // on this machine
  Recipe allowed_;     // the best that has not failed
  std::atomic<Recipe> recipe_;
  std::atomic<bool> discarding_ = false;  // frames, while a failed Encoding stops

  Nanoseconds pause_, trial_due_{0};
  Recipe next_trial_;
  std::unique_ptr<Encoding> trial_;

  std::mutex mutex_;           // held to change the rest, and to use it off the encoder's thread
  std::deque<Frame> waiting_;  // for an Encoding that takes them
  bool sample_wanted_ = false;
  Frame sample_;
  std::unique_ptr<Encoding> encoding_;
  Watch ticker_;
  Subscription drawn_;
};

}  // namespace tpu::feed
