// Small plain models with fixed weights, which really look at their input. They keep tests
// working without the corpus. The build also writes them to TPUINFER_TEST_MODELS as
// classifier.tflite, detector.tflite and their labels, colours.txt.
#pragma once

#include "tpuinfer/tensor.h"

namespace tpu::test {

/// uint8 1x32x32x3 to 1x3: whether the picture is mostly red (0), green (1) or blue (2).
Bytes tiny_classifier();

/// An SSD on uint8 1x64x64x3 with an anchor on each cell of an 8x8 grid. A cell that is filled
/// with red (0), green (1) or blue (2) is an object, whose box is the cell and whose score is
/// over 0.9. Grey, black and white are nothing. It reports at most 20.
Bytes tiny_detector();

}  // namespace tpu::test
