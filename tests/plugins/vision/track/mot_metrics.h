#pragma once

#include <span>

#include "plugins/vision/track/mot.h"

namespace tpu::test {

/// The CLEAR MOT counts and IDF1, with boxes matched at an IoU of 0.5.
struct MotScore {
  int truths = 0, false_positives = 0, misses = 0, switches = 0;
  double mota = 0, idf1 = 0;  // in percent
};

/// Both lists are in the order of their frames. As in 2D MOT 2015, a true box whose score is 0 is
/// left out.
MotScore score_tracks(std::span<const vision::MotRow> truth,
                      std::span<const vision::MotRow> tracks);

}  // namespace tpu::test
