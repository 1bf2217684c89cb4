// Scales one frame to a 300x300 tensor a given number of times, for the instruction counter.

#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "plugins/vision/frame/region.h"
#include "plugins/vision/frame/scaler.h"

namespace {

using namespace tpu::vision;

/// As GStreamer lays out a frame whose width is a multiple of 8.
Frame frame_in(uint8_t* bytes, const std::string& name, int width, int height) {
  const ptrdiff_t row = width, luma = row * height;
  if (name == "NV12")
    return {{PixelFormat::kNv12, width, height}, {bytes, bytes + luma}, {row, row}};
  if (name == "YUY2") return {{PixelFormat::kYuy2, width, height}, {bytes}, {2 * row}};
  if (name == "RGB") return {{PixelFormat::kRgb, width, height}, {bytes}, {3 * row}};
  if (name == "BGR") return {{PixelFormat::kBgr, width, height}, {bytes}, {3 * row}};
  if (name == "BGRx") return {{PixelFormat::kBgrx, width, height}, {bytes}, {4 * row}};
  if (name != "I420")
    throw std::invalid_argument("the format must be NV12, I420, YUY2, RGB, BGR or BGRx");
  return {{PixelFormat::kI420, width, height},
          {bytes, bytes + luma, bytes + luma * 5 / 4},
          {row, row / 2, row / 2}};
}

}  // namespace

int main(int count, char** arguments) try {
  const std::vector<std::string> words(arguments + 1, arguments + count);
  if (words.size() != 6) {
    std::cerr << "usage: scale_frames FILE FORMAT WIDTH HEIGHT tuned|portable|nearest|tile COUNT\n";
    return 2;
  }
  const int width = std::stoi(words[2]), height = std::stoi(words[3]);
  tpu::Bytes pixels(size_t{4} * width * height), tensor(size_t{300} * 300 * 3);
  std::ifstream file(words[0], std::ios::binary);
  if (!file) throw std::invalid_argument("cannot read " + words[0]);
  file.read(reinterpret_cast<char*>(pixels.data()), static_cast<std::streamsize>(pixels.size()));

  Frame frame = frame_in(pixels.data(), words[1], width, height);
  if (words[4] == "tile") frame = crop(frame, placed_as_tile(frame.format, {170, 90, 300, 300}));
  Scaler scaler(frame.format, {.width = 300, .height = 300, .nearest = words[4] == "nearest"},
                Fit::kStretch, words[4] == "portable" ? CodePath::kPortable : CodePath::kBest);
  for (int left = std::stoi(words[5]); left > 0; --left) scaler.scale(frame, tensor);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "scale_frames: " << error.what() << '\n';
  return 1;
}
