// Whole plain models against the outputs of TensorFlow Lite's reference kernels.
#include "tests/driver/cpu/corpus_run.h"

namespace tpu::test {
namespace {

/// Every recorded picture of every plain model that has recorded outputs, but the LSTM.
std::vector<Reference> plain_references() {
  const std::string suffix = ".output0.bin";
  std::vector<Reference> references;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(corpus_path("reference"))) {
    const std::string name = entry.path().filename(), model = entry.path().parent_path().filename();
    if (name.ends_with(suffix) && model != "keras_lstm_mnist_ptq")
      references.push_back({model, name.substr(0, name.size() - suffix.size())});
  }
  EXPECT_GE(references.size(), 21U);
  return references;
}

TEST(Corpus, ReferenceKernelsAreExact) {
  REQUIRE_CORPUS();
  for (const Reference& reference : plain_references()) {
    SCOPED_TRACE(reference.model + " on " + reference.picture);
    expect_exact(reference, false);
  }
}

TEST(Corpus, FastKernelsStayWithinAStepOnAverage) {
  REQUIRE_CORPUS();
  for (const Reference& reference : plain_references()) {
    if (corpus_model(reference.model)->graph().output(0).type == DataType::kFloat32) continue;
    EXPECT_LT(mean_error(reference, false), 1) << reference.model << " on " << reference.picture;
  }
}

TEST(Corpus, FastKernelsFindTheSameCat) {
  REQUIRE_CORPUS();
  const Reference cat{"mobilenet_ssd_v2_coco_quant_postprocess", "cat"};
  const std::vector<Bytes> outputs = run_host(cat, false, Kernels::kFast);
  for (size_t output = 0; output < 3; ++output) {
    const Bytes expected = cat.file("output" + std::to_string(output));
    for (size_t i = 0; i < (output == 0 ? 4 : 1); ++i)
      EXPECT_NEAR(elements_of<float>(outputs[output])[i], elements_of<float>(expected)[i], 0.03);
  }
}

TEST(Corpus, PosenetMatchesCoralsPoses) {
  REQUIRE_CORPUS();
  expect_posenet_matches_csv(false, Kernels::kReference);
}

}  // namespace
}  // namespace tpu::test
