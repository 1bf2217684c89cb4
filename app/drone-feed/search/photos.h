// Which frames are worth a copy, and the pictures that are made from one.
#pragma once

#include <unordered_map>
#include <vector>

#include "app/drone-feed/base/pipeline.h"
#include "app/drone-feed/search/sighting.h"

namespace tpu::feed {

/// Runs on the frame's path, and reads no pixel. One copy serves all of a frame's objects, so the
/// cost does not grow with their number.
class PhotoChooser {
 public:
  /// Those that have no photo yet, or look much better than on their last. Often there is none.
  std::vector<const vision::Object*> choose(const std::vector<const vision::Object*>& objects,
                                            Nanoseconds time);
  /// The track then counts as having no photo.
  void forget(int track) { subjects_.erase(track); }

 private:
  struct Subject {
    double quality = 0;  // of its last photo
    Nanoseconds seen;
  };

  std::unordered_map<int, Subject> subjects_;  // by track
  std::optional<Nanoseconds> last_copy_;
};

/// Larger for a view that is nearer, surer and whole.
double photo_quality(const vision::Object& object);

/// A copy of a box and a margin around it, at its frame's own resolution.
struct Cutout {
  Frame pixels;
  vision::Box box;  // in fractions of those
};

/// A whole frame, small, which its objects share. It becomes a JPEG when the first needs that.
struct Surroundings {
  Frame pixels;
  std::shared_ptr<const std::string> jpeg;
};

// These three throw Error.

/// It is quick enough for the frame's path. `picture_width` is the video's, if the frame is a scan.
Cutout cut_out(const Frame& frame, const vision::Box& box, int picture_width);
std::shared_ptr<Surroundings> surroundings_of(const Frame& frame);
/// It is left to be developed, as that is the slow work and most photos are never used. With
/// `yields`, that is done at a low priority.
PhotoPtr take_photo(Cutout cutout, const vision::Box& box, double quality,
                    std::shared_ptr<Surroundings> surroundings, bool yields);

}  // namespace tpu::feed
