#pragma once

#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "driver/cpu/executor.h"
#include "driver/model/graph_builder.h"
#include "plugins/vision/analyzer.h"

namespace tpu::test {

using Files = std::vector<std::pair<std::string, std::string>>;  // names and contents

ByteView view_of(std::string_view text);
/// `before` with a ZIP archive after it.
Bytes with_archive(ByteView before, const Files& files, bool deflate = true);

/// Reals as a tensor stores them.
Bytes encode(const Tensor& tensor, const std::vector<float>& reals);

struct Port {
  Shape shape;
  DataType type = DataType::kFloat32;
  Quantization quantization;
};

/// A picture input that is quantised for 0..1.
Port picture(int width, int height);

/// A graph of one operator that shows nothing of its inside, like the Edge TPU's. Its tensors have
/// no names.
GraphBuilder opaque_graph(const Port& input, const std::vector<Port>& outputs,
                          std::string_view op = "opaque");
/// Applies an operator, and gives its one output.
int apply(GraphBuilder& builder, OpCode code, std::vector<int> inputs, const Port& output,
          const OperatorOptions& options = {});
/// The graph, with the given outputs in place of its own if there are any.
ModelPtr model_of(const GraphBuilder& builder, const std::vector<int>& outputs = {},
                  const Files& archive = {});

/// An analyzer, and outputs for it that a test makes up.
class Bench : public Outputs {
 public:
  /// `labels`, unless it is empty, is the text of the user's label file.
  explicit Bench(ModelPtr model, vision::AnalyzerOptions options = {},
                 const std::string& labels = "");

  const vision::Interpretation& told() const { return analyzer_->interpretation(); }
  vision::Analyzer& analyzer() { return *analyzer_; }
  /// Whether some warning has these words.
  bool warns(std::string_view words) const;
  /// Takes the reals of each of the graph's outputs.
  vision::Result decode(const std::vector<std::vector<float>>& outputs,
                        const vision::DecodeSettings& settings = {},
                        const vision::Placement& placement = {});

  ByteView tensor(int index) override { return tensors_.at(index); }
  std::optional<RawOutput> raw(int) override { return std::nullopt; }

 private:
  ModelPtr model_;
  std::unique_ptr<vision::Analyzer> analyzer_;
  std::map<int, Bytes> tensors_;
};

/// Given outputs of a graph's Edge TPU operator, and what the operators after it make of them.
class ChipOutputs : public Outputs {
 public:
  enum class Wire {
    kNone,       // raw() gives nothing
    kTiled,      // padded pixels, in tiles that are out of order
    kCutPixels,  // tiles that end within a pixel
  };

  ChipOutputs(const Graph& graph, const std::vector<Bytes>& chip_outputs, Wire wire);

  /// Whether the operators after the chip have been run.
  bool ran() const { return ran_; }
  ByteView tensor(int index) override;
  std::optional<RawOutput> raw(int index) override;

 private:
  std::unique_ptr<cpu::Executor> executor_;
  std::map<int, std::pair<Bytes, Layout>> wires_;
  bool ran_ = false;
};

::testing::AssertionResult near(const vision::Box& found, const vision::Box& expected,
                                float tolerance = 0.01F);

}  // namespace tpu::test
