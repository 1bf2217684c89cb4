#include "app/tpuctl/filter/kernel.h"

#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

namespace tpu::ctl {
namespace {

using std::numbers::pi;

/// A kernel of unit gain, from its weights by their distance right of and below its centre.
Kernel sampled(int width, int height, const std::function<double(double, double)>& weight) {
  Kernel kernel{width, height};
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      kernel.weights.push_back(weight(x - (width - 1) / 2.0, y - (height - 1) / 2.0));
    }
  }
  kernel.divide(kernel.gain());
  return kernel;
}

/// The odd number of pixels that covers `extent` about the middle of a pixel.
int pixels_covering(double extent) {
  return 2 * static_cast<int>(std::ceil((extent - 1) / 2 - 1e-9)) + 1;
}

double sinc(double x) { return x == 0 ? 1 : std::sin(pi * x) / (pi * x); }

}  // namespace

double Kernel::gain() const { return std::accumulate(weights.begin(), weights.end(), 0.0); }

void Kernel::divide(double divisor) {
  for (double& weight : weights) weight /= divisor;
}

Kernel motion_blur(double length, double degrees) {
  const double right = std::cos(degrees * pi / 180), down = -std::sin(degrees * pi / 180);
  const auto covered = [&](double x, double y) {
    constexpr int kSteps = 32;
    int inside = 0;
    for (int row = 0; row < kSteps; ++row) {
      for (int column = 0; column < kSteps; ++column) {
        const double u = x + (column + 0.5) / kSteps - 0.5, v = y + (row + 0.5) / kSteps - 0.5;
        inside +=
            std::abs(u * right + v * down) < length / 2 && std::abs(v * right - u * down) < 0.5;
      }
    }
    return inside;
  };
  return sampled(pixels_covering(length * std::abs(right) + std::abs(down)),
                 pixels_covering(length * std::abs(down) + std::abs(right)), covered);
}

Kernel gaussian_blur(double sigma) {
  const int side = 2 * static_cast<int>(std::ceil(3 * sigma)) + 1;
  return sampled(side, side, [&](double x, double y) {
    return std::exp(-(x * x + y * y) / (2 * sigma * sigma));
  });
}

Kernel sharpening(double amount, double sigma) {
  Kernel kernel = gaussian_blur(sigma);
  for (double& weight : kernel.weights) weight *= -amount;
  kernel.weights[kernel.weights.size() / 2] += 1 + amount;
  return kernel;
}

Kernel lanczos(int factor, int lobes) {
  // With an even factor an output pixel's centre lies between input pixels, so the side is even.
  const int side = 2 * lobes * factor - factor % 2;
  const auto window = [&](double x) { return sinc(x / factor) * sinc(x / factor / lobes); };
  Kernel kernel = sampled(side, side, [&](double x, double y) { return window(x) * window(y); });
  kernel.stride = factor;
  return kernel;
}

}  // namespace tpu::ctl
