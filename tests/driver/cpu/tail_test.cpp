// What compiled models leave to the host, fed with recorded outputs of the part before it.
#include "tests/driver/cpu/corpus_run.h"

namespace tpu::test {
namespace {

const Reference kWithBytesOut[] = {{"deeplabv3_mnv2_dm05_pascal_quant", "bird_segmentation"},
                                   {"scrypted_yolov10n_320", "pets"},
                                   {"scrypted_yolov9t_relu_320", "highway_frame165"},
                                   {"yolov5n-int8", "kite_and_cold"},
                                   {"yolov8n_320_full_integer_quant", "kite_and_cold"}};

TEST(Tail, ReferenceKernelsAreExact) {
  REQUIRE_CORPUS();
  std::vector<Reference> references(std::begin(kWithBytesOut), std::end(kWithBytesOut));
  references.insert(references.end(), {{"mobilenet_ssd_v2_coco_quant_postprocess", "cat"},
                                       {"mobilenet_ssd_v2_coco_quant_postprocess", "kite_and_cold"},
                                       {"movenet_single_pose_lightning_ptq", "squat"}});
  for (const Reference& reference : references) {
    SCOPED_TRACE(reference.model);
    expect_exact(reference, true);
  }
}

TEST(Tail, FastKernelsDifferOnlyInRareRoundings) {
  REQUIRE_CORPUS();
  for (const Reference& reference : kWithBytesOut)
    EXPECT_LT(mean_error(reference, true), 0.01) << reference.model;
}

TEST(Tail, PosenetMatchesCoralsPoses) {
  REQUIRE_CORPUS();
  expect_posenet_matches_csv(true, Kernels::kFast);
}

}  // namespace
}  // namespace tpu::test
