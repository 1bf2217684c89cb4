#pragma once

#include <string>
#include <vector>

#include "tests/support/corpus.h"
#include "tpuinfer/session.h"

namespace tpu::test {

/// A folder of corpus/reference, and one of the pictures in it.
struct Reference {
  Bytes file(const std::string& suffix) const;

  std::string model, picture;
};

/// Runs all the host operators of the plain model, or of its compiled twin with the recorded
/// values in place of the Edge TPU's. Returns the graph's outputs.
std::vector<Bytes> run_host(const Reference& reference, bool compiled, Kernels kernels);

void expect_exact(const Reference& reference, bool compiled);
/// For a model with one output of bytes: the mean distance from the recorded one, in steps.
double mean_error(const Reference& reference, bool compiled);

extern const Reference kPosenet;
void expect_posenet_matches_csv(bool compiled, Kernels kernels);

}  // namespace tpu::test
