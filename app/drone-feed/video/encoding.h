#pragma once

#include <atomic>

#include "app/drone-feed/video/dma_frames.h"
#include "app/drone-feed/video/plans.h"

namespace tpu::feed {

/// One recipe at work on frames of one format.
class Encoding {
 public:
  /// Starts for frames like `sample`, or throws Error.
  Encoding(const VideoSettings& settings, Recipe recipe, const Frame& sample,
           DmaPool::Allocate allocate, Pipeline::Handlers handlers);

  Recipe recipe() const { return recipe_; }
  bool has_worked() const { return has_worked_; }
  /// For how long frames have gone in with nothing coming out.
  Nanoseconds silence() const;
  Pipeline& pipeline() { return pipeline_; }

  /// Does not wait. False if the frame needs another Encoding.
  bool push(const Frame& frame);

 private:
  bool has_format(GstCaps* caps);
  Pipeline::Handlers noting_answers(Pipeline::Handlers handlers);

  const Recipe recipe_;
  const GstVideoInfo video_;
  const Owned<GstCaps> format_;
  Owned<GstCaps> accepted_;  // the last caps that were found to mean the same
  DmaPool pool_;
  std::atomic<bool> has_worked_ = false;
  std::atomic<int> unanswered_ = 0;  // frames pushed since the last came out
  std::atomic<Nanoseconds> waiting_since_{};
  Pipeline pipeline_;
};

}  // namespace tpu::feed
