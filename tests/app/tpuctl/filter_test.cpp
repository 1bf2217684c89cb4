#include <algorithm>
#include <cmath>
#include <random>

#include "app/tpuctl/filter/filter_model.h"
#include "tests/support/errors.h"
#include "tpuinfer/session.h"

namespace tpu::ctl {
namespace {

constexpr int kWidth = 60, kHeight = 48;

Bytes apply(const Kernel& kernel, const FilterOptions& options, const Bytes& picture,
            Kernels kernels = Kernels::kReference) {
  const Bytes file = write_filter_model(kernel, quantize(kernel), options);
  Session session(Model::from_bytes(file, "filter"),
                  {.backend = Backend::kCpu, .kernels = kernels});
  Slot slot = session.run(std::vector<ByteView>{picture});
  const ByteView output = slot.output(0);
  return {output.begin(), output.end()};
}

/// In floating point, with the kernel centred on each stride-by-stride block of the picture.
double convolve_at(const Kernel& kernel, Edges edges, const Bytes& picture, int x, int y, int c) {
  double sum = 0;
  for (int row = 0; row < kernel.height; ++row) {
    for (int column = 0; column < kernel.width; ++column) {
      const int u = x * kernel.stride + column - (kernel.width - kernel.stride) / 2;
      const int v = y * kernel.stride + row - (kernel.height - kernel.stride) / 2;
      const int near_u = std::clamp(u, 0, kWidth - 1), near_v = std::clamp(v, 0, kHeight - 1);
      if (edges == Edges::kBlack && (u != near_u || v != near_v)) continue;
      sum +=
          kernel.weights[row * kernel.width + column] * picture[(near_v * kWidth + near_u) * 3 + c];
    }
  }
  return std::clamp(sum, 0.0, 255.0);
}

double decibels(const Kernel& kernel, Edges edges, Kernels kernels) {
  // Noise is the hardest picture, as errors in the weights do not cancel on it.
  std::mt19937 random(1);
  Bytes picture(kWidth * kHeight * 3);
  for (uint8_t& value : picture) value = random();
  const Bytes output = apply(kernel, {kWidth, kHeight, 3, edges}, picture, kernels);
  const int width = kWidth / kernel.stride;
  EXPECT_EQ(output.size(), picture.size() / (kernel.stride * kernel.stride));
  double squares = 0;
  for (int i = 0; i < static_cast<int>(output.size()); ++i) {
    const double exact = convolve_at(kernel, edges, picture, i / 3 % width, i / 3 / width, i % 3);
    squares += std::pow(output[i] - exact, 2);
  }
  return 10 * std::log10(255.0 * 255 * output.size() / squares);
}

std::vector<Kernel> made_kernels() {
  return {motion_blur(9, 0), motion_blur(15, 30), motion_blur(20, -77), gaussian_blur(0.8),
          gaussian_blur(3),  sharpening(1, 1),    lanczos(2, 3),        lanczos(3, 3),
          lanczos(4, 3),     lanczos(2, 1)};
}

Kernel parse(std::string_view text) {
  return parse_kernel(Bytes(text.begin(), text.end()), "k.txt");
}

TEST(Filter, Reaches40DecibelsEdgesIncluded) {
  for (const Kernel& kernel : made_kernels()) {
    SCOPED_TRACE(concat(kernel.width, "x", kernel.height));
    EXPECT_GT(decibels(kernel, Edges::kBlack, Kernels::kFast), 40);
    EXPECT_GT(decibels(kernel, Edges::kRepeat, Kernels::kReference), 40);
  }
}

TEST(Filter, KeepsAFlatPictureExactlyAtAnySize) {
  for (const Kernel& kernel : made_kernels()) {
    for (const uint8_t level : {1, 131, 255}) {
      const Bytes output = apply(kernel, {13, 5, 1, Edges::kRepeat}, Bytes(13 * 5, level));
      EXPECT_EQ(output, Bytes(output.size(), level)) << kernel.width << "x" << kernel.height;
    }
  }
}

TEST(Filter, QuantisingDoesNotMoveThePicture) {
  for (const Kernel& kernel : made_kernels()) {
    const QuantizedKernel weights = quantize(kernel);
    double x = 0, y = 0;
    for (int i = 0; i < kernel.width * kernel.height; ++i) {
      const double weight = weights.scale * (weights.values[i] - weights.zero_point);
      const auto [row, column] = std::div(i, kernel.width);
      x += weight * (column - (kernel.width - 1) / 2.0);
      y += weight * (row - (kernel.height - 1) / 2.0);
    }
    EXPECT_LT(std::hypot(x, y), 0.02) << kernel.width << "x" << kernel.height;
  }
}

TEST(Filter, KeepsNegativeWeightsAndClamps) {
  const Kernel slope = parse("-2 0 2");
  EXPECT_EQ(quantize(slope).error, 0);
  const Bytes picture = {0, 0, 10, 10, 250, 250, 0, 0};
  EXPECT_EQ(apply(slope, {8, 1, 1, Edges::kRepeat}, picture),
            (Bytes{0, 20, 20, 255, 255, 0, 0, 0}));
  EXPECT_EQ(apply(slope, {8, 1, 1, Edges::kRepeat, 128}, picture),
            (Bytes{128, 148, 148, 255, 255, 0, 0, 128}));
}

TEST(Filter, AnyKernelQuantisesWithinAStep) {
  std::mt19937 random(2);
  std::uniform_real_distribution<double> weight(-1, 1);
  for (int trial = 0; trial < 300; ++trial) {
    Kernel kernel{2 + trial % 5, 1 + trial % 3};
    for (int i = 0; i < kernel.width * kernel.height; ++i) kernel.weights.push_back(weight(random));
    // A sum near zero is the awkward case.
    if (trial % 2) kernel.weights[0] -= kernel.gain() - weight(random) / 50;
    const QuantizedKernel result = quantize(kernel);
    ASSERT_EQ(result.values.size(), kernel.weights.size());
    for (size_t i = 0; i < result.values.size(); ++i) {
      EXPECT_NEAR(result.scale * (result.values[i] - result.zero_point), kernel.weights[i],
                  result.scale);
    }
  }
}

TEST(Kernels, HaveTheirKnownWeights) {
  const Kernel level = motion_blur(4, 180), upright = motion_blur(5, 90);
  EXPECT_EQ(level.weights, (std::vector{0.125, 0.25, 0.25, 0.25, 0.125}));
  EXPECT_EQ(upright.width, 1);
  EXPECT_EQ(upright.weights, std::vector(5, 0.2));
  const Kernel rising = motion_blur(9, 45);
  EXPECT_GT(rising.weights[2 * rising.width - 2], 0);  // near the top right
  EXPECT_EQ(rising.weights[rising.width + 1], 0);

  const Kernel gaussian = gaussian_blur(1);
  EXPECT_NEAR(gaussian.weights[24], 1 / (2 * M_PI), 2e-4);
  // Lanczos-3 halving has the taps 0.0037, 0.0153, -0.0340, -0.0666, 0.1355, 0.4464 and back.
  const Kernel half = lanczos(2, 3);
  ASSERT_EQ(half.width, 12);
  EXPECT_NEAR(half.weights[5 * 12 + 5], 0.4464 * 0.4464, 1e-4);
  EXPECT_NEAR(half.weights[5 * 12 + 3], 0.4464 * -0.0666, 1e-4);
}

TEST(KernelFile, ReadsAsPeopleWriteIt) {
  for (const std::string_view text : {
           "0.5 -1 2\n1 0.25 -3\n",
           "\uFEFF0.5,-1,2\r\n1,0.25,-3",
           "# sharper\n\n 1/2\t-1\t+2  # top\n1, 1/4, -3,\n\n",
           "sep=;\nMy kernel 2;;\n0,5;-1;2;\n1;0,25;-3;\n;;;\n",
           "a,b,c\n\"0,5\",\"-1\",\"2\"\n\"1\",\"0,25\",\"-3\"\n",
           "5e-1 \u22121 2.\n1 .25 \u22123",
           "[[ 0.5 -1.\n   2. ]\n [ 1.  0.25\n  -3. ]]",
           "k = np.array([[0.5,-1,2],[1,0.25,-3]])",
           "[0.5 -1 2; 1,0.25,-3];",
           "[0.5 -1 2\n 1 0.25 -3]",
       }) {
    SCOPED_TRACE(text);
    const Kernel kernel = parse(text);
    EXPECT_EQ(kernel.width, 3);
    EXPECT_EQ(kernel.weights, (std::vector{0.5, -1.0, 2.0, 1.0, 0.25, -3.0}));
  }
}

TEST(KernelFile, NamesWhatIsWrong) {
  const auto refused = [](const std::string& text, std::initializer_list<std::string_view> words) {
    return test::fails_with([&] { quantize(parse(text)); }, ErrorCode::kInvalidArgument, words);
  };
  EXPECT_TRUE(refused("1 2 3\n\n4 5\n", {"k.txt", "line 3", "2 numbers"}));
  EXPECT_TRUE(refused("1 2\n3 four\n", {"line 2", "'four'"}));
  EXPECT_TRUE(refused("l 2 1\n2 4 2\n", {"line 1", "'l'"}));
  EXPECT_TRUE(refused("nan nan\n1 1\n", {"line 1", "'nan'"}));
  EXPECT_TRUE(refused("#DIV/0!,1\n1,1\n", {"line 1", "'#DIV/0!'"}));
  EXPECT_TRUE(refused("1 1/0\n", {"'1/0'"}));
  EXPECT_TRUE(refused("# nothing\n", {"no numbers"}));
  EXPECT_TRUE(refused("0 0\n", {"all 0"}));
  EXPECT_TRUE(refused("-500 500\n", {"scale them down"}));
  std::string wide;
  for (int i = 0; i < 128; ++i) wide += "1 ";
  EXPECT_TRUE(refused(wide, {"128x1", "limit"}));
}

}  // namespace
}  // namespace tpu::ctl
