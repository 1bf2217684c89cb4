#include "tests/driver/cpu/corpus_run.h"

#include <cmath>
#include <fstream>

#include "driver/cpu/executor.h"
#include "tpuinfer/error.h"

namespace tpu::test {

const Reference kPosenet{"posenet_mobilenet_v1_075_353_481_16_quant_decoder", "posenet_test_image"};

Bytes Reference::file(const std::string& suffix) const {
  return corpus_bytes(concat("reference/", model, "/", picture, ".", suffix, ".bin"));
}

std::vector<Bytes> run_host(const Reference& reference, bool compiled, Kernels kernels) {
  const ModelPtr model = corpus_model(reference.model + (compiled ? "_edgetpu" : ""));
  const Graph& graph = model->graph();
  std::map<int, Bytes> given = {{graph.inputs[0], reference.file("input")}};
  std::vector<int> operators;
  for (size_t i = 0; i < graph.operators.size(); ++i) {
    const Operator& op = graph.operators[i];
    if (!op.on_chip()) operators.push_back(static_cast<int>(i));
    for (size_t k = 0; op.on_chip() && k < op.outputs.size(); ++k)
      given[op.outputs[k]] = reference.file(concat("tpu_output", k));
  }
  cpu::Executor executor(graph, operators, graph.outputs, kernels);
  for (const int input : executor.inputs()) {
    const Bytes& bytes = given.at(input);
    if (bytes.size() != executor.tensor(input).size()) throw std::length_error("recorded input");
    std::copy(bytes.begin(), bytes.end(), executor.tensor(input).begin());
  }
  executor.run();
  std::vector<Bytes> outputs;
  outputs.reserve(graph.outputs.size());
  for (const int output : graph.outputs)
    outputs.emplace_back(executor.tensor(output).begin(), executor.tensor(output).end());
  return outputs;
}

void expect_exact(const Reference& reference, bool compiled) {
  const std::vector<Bytes> outputs = run_host(reference, compiled, Kernels::kReference);
  for (size_t i = 0; i < outputs.size(); ++i)
    EXPECT_TRUE(outputs[i] == reference.file(concat("output", i))) << "output " << i;
}

double mean_error(const Reference& reference, bool compiled) {
  const Bytes actual = run_host(reference, compiled, Kernels::kFast)[0];
  const Bytes expected = reference.file("output0");
  double total = 0;
  for (size_t i = 0; i < expected.size(); ++i)
    total += std::abs(static_cast<int8_t>(actual.at(i) - expected[i]));
  return total / expected.size();
}

void expect_posenet_matches_csv(bool compiled, Kernels kernels) {
  constexpr double kWidth = 481, kHeight = 353;
  // Coral's tests, which like these start from their own scaling of the picture, allow 0.04.
  constexpr double kTolerance = 0.02;
  const std::vector<Bytes> outputs = run_host(kPosenet, compiled, kernels);
  const auto value = [&](size_t output, size_t i) {
    return elements_of<float>(outputs[output])[i];
  };
  std::ifstream csv(
      corpus_path(concat("reference/", kPosenet.model, "/", kPosenet.model, "_reference.csv")));
  csv.ignore(1000, '\n');
  size_t pose = 0, keypoint = 0, rows = 0;
  double pose_score = 0, score = 0, x = 0, y = 0;
  for (char comma = 0; csv >> pose >> comma >> pose_score >> comma >> keypoint >> comma >> score >>
                       comma >> x >> comma >> y;
       ++rows) {
    SCOPED_TRACE(concat("pose ", pose, ", keypoint ", keypoint));
    EXPECT_NEAR(value(2, pose), pose_score, kTolerance);
    EXPECT_NEAR(value(1, rows), score, kTolerance);
    EXPECT_NEAR(value(0, 2 * rows) / kHeight, y, kTolerance);
    EXPECT_NEAR(value(0, 2 * rows + 1) / kWidth, x, kTolerance);
  }
  EXPECT_EQ(rows, 2 * 17U);
  EXPECT_EQ(value(3, 0), 2);
}

}  // namespace tpu::test
