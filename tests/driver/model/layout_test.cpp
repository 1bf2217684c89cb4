// Output layouts that no corpus model has, built table by table.
#include <gtest/gtest.h>
#include <package_generated.h>

#include <numeric>

#include "driver/model/layer_reader.h"
#include "driver/model/relayout.h"
#include "tests/support/errors.h"

namespace tpu::test {
namespace {

namespace fb = schema::package;
using flatbuffers::Offset;
using Ints = std::vector<int32_t>;

class LayoutTest : public ::testing::Test {
 protected:
  struct Size {
    int y, x, z, padded_bytes;
    fb::ElementType type = fb::ElementType::Unsigned8;
    int executions = 1;
  };

  Offset<fb::Box> box(const std::vector<fb::Range>& ranges) {
    return fb::CreateBoxDirect(builder_, &ranges);
  }

  Offset<fb::OutputLayer> tiles(const std::array<Ints, 6>& tables) {
    const auto& [a, b, c, d, e, f] = tables;
    return fb::CreateOutputLayer(builder_, fb::CreateTilesDirect(builder_, &a, &b, &c, &d, &e, &f));
  }

  Layer read(const Size& size, Offset<fb::OutputLayer> output, Offset<fb::Box> shape = {}) {
    builder_.Finish(fb::CreateLayerDirect(builder_, "layer", size.padded_bytes, size.y, size.x,
                                          size.z, size.type, fb::AnyLayer::OutputLayer,
                                          output.Union(), size.executions, shape));
    CopyBudget budget(0);
    return read_output_layer(*flatbuffers::GetRoot<fb::Layer>(builder_.GetBufferPointer()), budget);
  }

  /// The tensor that comes of the wire bytes 0, 1, 2 and so on.
  static Bytes sources(const Layer& layer) {
    Bytes wire(layer.padded_bytes), tensor(layer.bytes);
    std::iota(wire.begin(), wire.end(), 0);
    from_wire(layer.layout, wire, tensor);
    return tensor;
  }

  flatbuffers::FlatBufferBuilder builder_;
};

TEST_F(LayoutTest, TilesOfSixteenBitElementsCountElementsAndFlipTheHighByte) {
  const Layer layer = read({2, 2, 1, 16, fb::ElementType::Signed16},
                           tiles({{{0, 0}, {0, 1}, {0, 4}, {0, 0}, {0, 1}, {2, 2}}}));
  EXPECT_EQ(sources(layer), (Bytes{0, 129, 8, 137, 4, 133, 12, 141}));
}

TEST_F(LayoutTest, PaddedPixelsBecomeOneStridedRun) {
  const Layer layer =
      read({1, 3, 3, 16}, tiles({{{0}, {0, 0, 0}, {0}, {0, 4, 8}, {0}, {12, 12, 12}}}));
  EXPECT_EQ(layer.layout.runs.size(), 1U);
  EXPECT_EQ(sources(layer), (Bytes{0, 1, 2, 4, 5, 6, 8, 9, 10}));
}

TEST_F(LayoutTest, RepeatedVectorsDropTheirPadding) {
  EXPECT_EQ(sources(read({1, 1, 3, 8, fb::ElementType::Unsigned8, 2}, {})),
            (Bytes{0, 1, 2, 8, 9, 10}));
}

TEST_F(LayoutTest, SlicesCoverBoxesOfTheOutput) {
  const Ints padded = {4, 1}, transposed = {1, 2}, offsets = {0, 8};
  const std::vector slices = {fb::CreateSliceDirect(builder_, box({{0, 1}, {0, 2}}), &padded),
                              fb::CreateSliceDirect(builder_, box({{0, 1}, {3, 4}}), &transposed)};
  const auto output =
      fb::CreateOutputLayer(builder_, 0, fb::CreateSlicesDirect(builder_, &slices, &offsets));
  EXPECT_EQ(sources(read({1, 2, 5, 16}, output, box({{0, 1}, {0, 4}}))),
            (Bytes{0, 1, 2, 8, 10, 4, 5, 6, 9, 11}));
}

TEST_F(LayoutTest, ATileOutsideTheBufferIsRefused) {
  EXPECT_TRUE(fails_with(
      [&] {
        read({1, 2, 4, 8}, tiles({{{0}, {0, 0}, {0}, {0, 5}, {0}, {8, 8}}}));
      },
      ErrorCode::kBadModel, {"outside"}));
}

TEST_F(LayoutTest, AShortTableIsRefused) {
  EXPECT_TRUE(fails_with(
      [&] {
        read({1, 2, 4, 8}, tiles({{{0}, {0, 3}, {0}, {0, 4}, {0}, {8, 8}}}));
      },
      ErrorCode::kBadModel, {"too short"}));
}

}  // namespace
}  // namespace tpu::test
