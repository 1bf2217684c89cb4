#pragma once

#include <span>
#include <vector>

#include "plugins/vision/track/assignment.h"
#include "plugins/vision/track/track.h"

namespace tpu::vision {

/// Matches each result's detections to tracks, and starts and ends them.
class TrackSet {
 public:
  /// Of tracks, and of a result's objects and its candidates. The rest are passed over.
  static constexpr size_t kLimit = 1024;

  /// A track that has been missing for `memory` seconds gives up its identity.
  explicit TrackSet(double memory);

  /// Forgets the tracks. Their numbers are not used again.
  void clear();
  /// Takes a result, computed at `time`, which is not before the last one's. `camera` is the
  /// motion between the two frames.
  void update(const Result& result, const View& view, double time, const CameraMove& camera);

  std::span<const Track> tracks() const { return {tracks_.data(), count_}; }
  /// Of the last result; nothing before the first.
  std::optional<double> time() const { return time_; }

 private:
  struct Detection {
    const Object* object;
    Box box;
    float weight;  // 1 for a usual score
    bool taken = false;
  };
  struct Contender {
    Track* track;
    Box expected;
  };
  enum class Pass { kOverlap, kWeak, kReach };

  std::span<Track> live() { return {tracks_.data(), count_}; }
  void collect(const std::vector<Object>& objects, std::vector<Detection>& detections) const;
  float gain(Pass pass, const Track& track, const Box& expected, const Detection& detection) const;
  /// Of a partial result, the tracks outside its regions take no part.
  void choose_contenders(const Result& result);
  void match(Pass pass, std::vector<Detection>& detections);
  void drop_echoes();
  void retire(const Result& result);
  void start_tracks();
  void confirm(bool at_once);

  double memory_;
  View view_;
  std::optional<double> time_;
  float elapsed_ = 0;
  std::optional<float> usual_odds_;  // a running mean of their logarithm
  int last_id_ = 0;
  std::vector<Track> tracks_;  // those from count_ on are kept for their buffers
  size_t count_ = 0;
  std::vector<Detection> strong_, weak_;
  std::vector<Contender> contenders_;
  Assignment assignment_;
};

}  // namespace tpu::vision
