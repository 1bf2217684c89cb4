// Packages of one token that meet as separate sessions or bare operators, so that nothing but their
// bytes says whether they fit side by side.
#include "driver/runtime/parameter_cache.h"

#include <deque>

#include "tests/support/corpus.h"

namespace tpu::test {
namespace {

class OneToken : public ::testing::Test {
 protected:
  void add(Package package, const void* file = nullptr) {
    const Package& kept = packages_.emplace_back(std::move(package));
    programs_.push_back({&kept, "", std::make_unique<runtime::CacheClaim>(kept, file, false)});
  }
  void add_from_corpus(const std::string& name) {
    for (const Operator& op : models_.emplace_back(corpus_model(name))->graph().operators)
      if (op.on_chip()) add(*op.package);
  }
  /// Runs programs by their numbers. For each: '.' if it was cached, or Load, Reload or Segment.
  std::string run(std::string_view turns) {
    std::string needs;
    for (const char turn : turns)
      needs += ".LRS"[static_cast<int>(cache_.admit(programs_.at(turn - '0')))];
    return needs;
  }

  /// It takes the tensor `from`, gives `to`, and caches one byte at one address.
  Package link(const char* from, const char* to, size_t address, size_t weight = 0) const {
    const auto send = [&](Hint::Kind kind, size_t byte) {
      return Hint{.kind = kind, .data = ByteView(numbers_).subspan(byte, 1)};
    };
    return {.inference = {.inputs = {{from}}, .outputs = {{to}}},
            .caching = Executable{{send(Hint::Kind::kInstructions, address),
                                   send(Hint::Kind::kParameters, weight)}},
            .token = 7};
  }

  const Bytes numbers_ = {0, 1, 2};
  std::vector<ModelPtr> models_;
  std::deque<Package> packages_;
  std::vector<runtime::Program> programs_;
  runtime::ParameterCache cache_;
};

TEST_F(OneToken, TheCompilersSegmentsTakeTurns) {
  REQUIRE_CORPUS();
  add_from_corpus("ssd_mobilenet_v2_coco_quant_postprocess_segment_0_of_2_edgetpu");
  add_from_corpus("ssd_mobilenet_v2_coco_quant_postprocess_segment_1_of_2_edgetpu");
  EXPECT_EQ(run("0101100"), "LSSS.S.");
}

TEST_F(OneToken, TheCompilersPairStays) {
  REQUIRE_CORPUS();
  add_from_corpus("mobilenet_v1_0.25_128_quant_cocompiled_with_mobilenet_v1_0.5_160_quant_edgetpu");
  add_from_corpus("mobilenet_v1_0.5_160_quant_cocompiled_with_mobilenet_v1_0.25_128_quant_edgetpu");
  EXPECT_EQ(run("0101"), "LL..");
}

TEST_F(OneToken, SegmentsTakeTurnsThoughTheOneBetweenThemComesLaterAndRunsElsewhere) {
  add(link("a", "b", 0));
  add(link("c", "d", 2));
  run("01");
  add(link("b", "c", 1));
  EXPECT_EQ(run("0101"), "SSSS");
}

TEST_F(OneToken, TwoUsersOfOneSegmentShareIt) {
  add(link("a", "b", 0));
  add(link("a", "b", 0));
  add(link("b", "c", 1));
  EXPECT_EQ(run("010120"), "LL..SS");
}

TEST_F(OneToken, OperatorsOfOneFileStay) {
  add(link("a", "b", 0), this);
  add(link("b", "c", 1), this);
  EXPECT_EQ(run("0101"), "LL..");
}

TEST_F(OneToken, ACopyWithOtherWeightsIsReloaded) {
  add(link("a", "b", 0, 0));
  add(link("a", "b", 0, 1));
  EXPECT_EQ(run("01011"), "LLRR.");
}

}  // namespace
}  // namespace tpu::test
