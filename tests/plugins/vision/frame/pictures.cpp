#include "tests/plugins/vision/frame/pictures.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>
#include <string_view>

namespace tpu::test {
namespace {

using vision::PixelFormat;

/// The letters of each plane's repeating group of bytes, and the pixels to a chroma sample.
struct Spelling {
  std::array<std::string_view, 3> planes;
  int across = 1, down = 1;

  std::string_view letters() const { return planes[0].find('R') == planes[0].npos ? "YUV" : "RGB"; }
  int group_width(int plane) const { return planes[plane] == "Y" ? 1 : across; }
  int group_height(int plane) const { return plane == 0 ? 1 : down; }
};

constexpr Spelling kSpellings[] = {{{"Y", "U", "V"}, 2, 2},
                                   {{"Y", "V", "U"}, 2, 2},
                                   {{"Y", "U", "V"}, 2},
                                   {{"Y", "U", "V"}},
                                   {{"Y", "UV"}, 2, 2},
                                   {{"Y", "VU"}, 2, 2},
                                   {{"YUYV"}, 2},
                                   {{"UYVY"}, 2},
                                   {{"Y"}},
                                   {{"RGB"}},
                                   {{"BGR"}},
                                   {{"RGBx"}},
                                   {{"BGRx"}},
                                   {{"xRGB"}},
                                   {{"xBGR"}}};

const Spelling& spelling(PixelFormat pixels) { return kSpellings[static_cast<int>(pixels)]; }

bool is_yuv(PixelFormat pixels) { return pixels < PixelFormat::kGray8; }

/// From (R, G, B, 1) to (Y, U, V, 1).
cv::Matx44d rgb_to_yuv(const vision::FrameFormat& format) {
  constexpr double kShares[][2] = {
      {0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}, {0.212, 0.087}, {0.3, 0.11}};
  const auto [r, b] = kShares[static_cast<int>(format.matrix)];
  const double g = 1 - r - b, y = format.full_range ? 1 : 219.0 / 255;
  const double c = format.full_range ? 0.5 : 112.0 / 255, u = c / (1 - b), v = c / (1 - r);
  return {y * r,  y * g,  y * b,  format.full_range ? 0.0 : 16.0,
          -u * r, -u * g, c,      128,
          c,      -v * g, -v * b, 128,
          0,      0,      0,      1};
}

cv::Mat transformed(const cv::Mat& picture, const cv::Matx44d& matrix) {
  cv::Mat result;
  cv::transform(picture, result, matrix.get_minor<3, 4>(0, 0));
  return result;
}

cv::Mat opencv_420_to_rgb(const cv::Mat& yuv) {
  cv::Mat even, luma, chroma, rgb;
  cv::copyMakeBorder(yuv, even, 0, yuv.rows % 2, 0, yuv.cols % 2, cv::BORDER_REPLICATE);
  luma.create(even.size(), CV_8UC1);
  chroma.create(even.size(), CV_8UC2);
  cv::mixChannels(even, std::vector{luma, chroma}, {0, 0, 1, 1, 2, 2});
  cv::resize(chroma, chroma, even.size() / 2, 0, 0, cv::INTER_NEAREST);
  cv::cvtColorTwoPlane(luma, chroma, rgb, cv::COLOR_YUV2RGB_NV12);
  return rgb({0, 0, yuv.cols, yuv.rows}).clone();
}

}  // namespace

std::vector<PixelFormat> all_pixel_formats() {
  std::vector<PixelFormat> formats(std::size(kSpellings));
  for (size_t i = 0; i < formats.size(); ++i) formats[i] = static_cast<PixelFormat>(i);
  return formats;
}

cv::Mat make_scene(int width, int height, int seed) {
  cv::RNG random(seed);
  cv::Mat shades(5, 7, CV_8UC3), scene, grain(height, width, CV_16SC3);
  random.fill(shades, cv::RNG::UNIFORM, 0, 256);
  cv::resize(shades, scene, {width, height}, 0, 0, cv::INTER_CUBIC);
  const int reach = std::max(width, height) / 16 + 2;
  for (int i = 0; i < 150; ++i) {
    const cv::Point at{random.uniform(0, width), random.uniform(0, height)};
    const cv::Size size{random.uniform(1, reach), random.uniform(1, reach)};
    const cv::Vec3i color{random.uniform(0, 256), random.uniform(0, 256), random.uniform(0, 256)};
    cv::ellipse(scene, at, size, random.uniform(0, 180), 0, 360, color, i % 3 ? -1 : 1);
  }
  random.fill(grain, cv::RNG::NORMAL, 0, 5);
  cv::add(scene, grain, scene, cv::noArray(), CV_8U);
  return scene;
}

TestFrame::TestFrame(const cv::Mat& rgb, vision::FrameFormat format, int padding) {
  format.width = rgb.cols;
  format.height = rgb.rows;
  frame_.format = format;
  const Spelling& spelled = spelling(format.pixels);
  for (int p = 0; p < 3 && !spelled.planes[p].empty(); ++p) {
    const int groups = (rgb.cols - 1) / spelled.group_width(p) + 1;
    const int rows = (rgb.rows - 1) / spelled.group_height(p) + 1;
    frame_.strides[p] = groups * static_cast<int>(spelled.planes[p].size()) + padding;
    planes_[p].assign(rows * frame_.strides[p] - padding, kFiller);
    frame_.planes[p] = planes_[p].data();
  }
  cv::Mat stored = is_yuv(format.pixels) ? transformed(rgb, rgb_to_yuv(format)) : rgb.clone();
  if (format.pixels == PixelFormat::kGray8) cv::cvtColor(rgb, stored, cv::COLOR_RGB2GRAY);
  for (int y = 0; y < rgb.rows; ++y) {
    for (int x = 0; x < rgb.cols; ++x) {
      for (int c = 0; c < stored.channels(); ++c) sample(c, x, y) = stored.ptr(y, x)[c];
    }
  }
}

uint8_t& TestFrame::sample(int channel, int x, int y) const {
  const Spelling& spelled = spelling(format().pixels);
  const char letter = spelled.letters()[channel];
  int p = 0;
  while (spelled.planes[p].find(letter) == std::string_view::npos) ++p;
  const std::string_view group = spelled.planes[p];
  return frame_.planes[p][y / spelled.group_height(p) * frame_.strides[p] +
                          x / spelled.group_width(p) * group.size() +
                          (x % 2 ? group.rfind(letter) : group.find(letter))];
}

cv::Mat TestFrame::to_rgb() const {
  const bool gray = format().pixels == PixelFormat::kGray8;
  cv::Mat stored(format().height, format().width, CV_8UC3);
  for (int y = 0; y < stored.rows; ++y) {
    for (int x = 0; x < stored.cols; ++x) {
      for (int c = 0; c < 3; ++c) stored.ptr(y, x)[c] = sample(gray ? 0 : c, x, y);
    }
  }
  if (!is_yuv(format().pixels)) return stored;
  const bool opencv_has_it = spelling(format().pixels).down == 2 && !format().full_range &&
                             format().matrix == vision::ColorMatrix::kBt601;
  return opencv_has_it ? opencv_420_to_rgb(stored)
                       : transformed(stored, rgb_to_yuv(format()).inv());
}

bool TestFrame::filler_intact() const {
  auto rest = planes_;
  const int channels = format().pixels == PixelFormat::kGray8 ? 1 : 3;
  for (int y = 0; y < format().height; ++y) {
    for (int x = 0; x < format().width; ++x) {
      for (int c = 0; c < channels; ++c) {
        const uint8_t* byte = &sample(c, x, y);
        for (size_t p = 0; p < 3; ++p) {
          const auto index =
              reinterpret_cast<uintptr_t>(byte) - reinterpret_cast<uintptr_t>(planes_[p].data());
          if (index < rest[p].size()) rest[p][index] = kFiller;
        }
      }
    }
  }
  return std::all_of(rest.begin(), rest.end(), [](const auto& plane) {
    return std::count(plane.begin(), plane.end(), kFiller) == std::ssize(plane);
  });
}

}  // namespace tpu::test
