#include "tpuinfer/host_graph.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "driver/model/graph_builder.h"
#include "tests/support/errors.h"
#include "tpuinfer/limits.h"

namespace tpu::test {
namespace {

using enum ErrorCode;

/// sum = x + {10, 20}, and an input that nothing reads.
class HostGraphs : public ::testing::Test {
 protected:
  HostGraphs() {
    builder_.add_operator(OpCode::kAdd, {x_, tens_}, {sum_});
    builder_.mark_output(sum_);
  }

  /// Whether the graph is refused once it has been changed.
  ::testing::AssertionResult refused(const std::function<void(Graph&)>& change, ErrorCode code,
                                     std::initializer_list<std::string_view> words) const {
    Graph graph = builder_.graph();
    change(graph);
    return fails_with([&] { HostGraph{graph}; }, code, words);
  }

  GraphBuilder builder_;
  const int x_ = builder_.add_input("x", DataType::kInt32, {2});
  const int unread_ = builder_.add_input("unread", DataType::kUint8, {3}, per_tensor(1, 0));
  const int tens_ =
      builder_.add_constant("tens", DataType::kInt32, {2}, bytes_of(std::vector{10, 20}));
  const int sum_ = builder_.add_tensor("sum", DataType::kInt32, {2});
};

TEST_F(HostGraphs, RunAndHaveStorageForEveryInput) {
  HostGraph host(builder_.graph());
  std::ranges::copy(bytes_of(std::vector{1, 2}), host.tensor(x_).begin());
  host.run();
  EXPECT_TRUE(std::ranges::equal(elements_of<int32_t>(host.tensor(sum_)), std::vector{11, 22}));
  EXPECT_EQ(host.tensor(unread_).size(), 3U);
  EXPECT_TRUE(fails_with([&] { host.tensor(tens_); }, kInvalidArgument, {"neither"}));
}

TEST_F(HostGraphs, RefuseIndicesOutOfRange) {
  EXPECT_TRUE(refused([](Graph& g) { g.operators[0].inputs[1] = 9; }, kBadModel, {"tensor 9"}));
  EXPECT_TRUE(refused([](Graph& g) { g.operators[0].outputs = {-1}; }, kBadModel, {"tensor -1"}));
  EXPECT_TRUE(refused([](Graph& g) { g.outputs = {4}; }, kBadModel, {"tensor 4"}));
}

TEST_F(HostGraphs, RefuseTensorsThatBreakTheirPromises) {
  EXPECT_TRUE(refused([&](Graph& g) { g.tensors[tens_].data = g.tensors[tens_].data.first(4); },
                      kBadModel, {"'tens'", "4 bytes"}));
  EXPECT_TRUE(refused([&](Graph& g) { g.tensors[unread_].quantization.zero_points = {}; },
                      kBadModel, {"'unread'", "quantisation"}));
  EXPECT_TRUE(refused([&](Graph& g) { g.tensors[x_].shape = Shape(limits::kRank + 1, 1); },
                      kUnsupported, {"'x'", "dimensions"}));
  const Bytes spare(9);
  EXPECT_TRUE(refused([&](Graph& g) { g.tensors[tens_].data = ByteView(spare).subspan(1); },
                      kBadModel, {"'tens'", "aligned"}));
}

}  // namespace
}  // namespace tpu::test
