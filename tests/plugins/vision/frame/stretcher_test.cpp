#include "plugins/vision/frame/stretcher.h"

#include <gtest/gtest.h>

#include <bit>
#include <functional>

namespace tpu::vision {
namespace {

class Stretch : public ::testing::Test {
 protected:
  static constexpr int kSide = 256;

  /// The first row of a frame whose count at (x, y) is given.
  std::vector<int> convert(const std::function<int(int, int)>& count) {
    std::vector<uint16_t> counts;
    for (int y = 0; y < kSide; ++y)
      for (int x = 0; x < kSide; ++x) counts.push_back(static_cast<uint16_t>(count(x, y)));
    std::vector<uint8_t> greys(counts.size());
    stretcher_.convert({reinterpret_cast<const uint8_t*>(counts.data()), ptrdiff_t{2} * kSide,
                        kSide, kSide, std::endian::native == std::endian::big},
                       greys.data(), kSide);
    return {greys.begin(), greys.begin() + kSide};
  }

  Stretcher stretcher_;
};

TEST_F(Stretch, CountsFillTheRangeDespiteDeadPixelsAndADeadColumn) {
  const auto row = convert([](int x, int y) {
    return x == 128 ? 0 : x == y ? 65535 : 7000 + 3 * x;
  });
  EXPECT_LT(row[1], 30);
  EXPECT_GT(row[255], 225);
  EXPECT_EQ(row[0], 255);
  EXPECT_EQ(row[128], 0);
}

TEST_F(Stretch, AnOrdinaryPictureIsOnlyRounded) {
  const auto full = convert([](int x, int y) { return 256 * x + (x + y + 99) % 256; });
  const auto dim = convert([](int x, int) { return 257 * (x / 16); });
  for (int x = 0; x < kSide; ++x) {
    EXPECT_EQ(full[x], (256 * x + (x + 99) % 256 + 128) / 257);
    EXPECT_EQ(dim[x], x / 16);
  }
}

TEST_F(Stretch, NoiseStaysGreyAndASmallHotObjectStandsOut) {
  const auto row = convert([](int x, int y) { return x < 4 && y < 4 ? 30400 : 30000 + x % 7; });
  EXPECT_EQ(row[0], 255);
  for (int x = 4; x < kSide; ++x) EXPECT_NEAR(row[x], 128, 10);
}

TEST_F(Stretch, AWarmObjectThatComesAndGoesMakesNoFlicker) {
  int last = convert([](int x, int) { return 7000 + 3 * x; })[128];
  for (int frame = 0; frame < 20; ++frame) {
    const int grey =
        convert([&](int x, int y) { return frame % 2 && y > 230 ? 8500 : 7000 + 3 * x; })[128];
    EXPECT_NEAR(grey, last, 8);
    last = grey;
  }
}

TEST_F(Stretch, ASceneThatJumpsIsShownAtOnce) {
  const auto before = convert([](int x, int) { return 7000 + 3 * x; });
  EXPECT_NEAR(convert([](int x, int) { return 9000 + 3 * x; })[50], before[50], 1);
}

}  // namespace
}  // namespace tpu::vision
