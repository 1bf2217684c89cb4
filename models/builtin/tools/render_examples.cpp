// Writes training examples to standard output, one line of JSON and one RGB tensor for each. They
// go through the same scaler as the frames that the model will be given.
#include <iostream>
#include <string>

#include "plugins/vision/demo/flight.h"
#include "plugins/vision/frame/scaler.h"

namespace {

using namespace tpu::vision;

/// Far enough apart that two frames show different things.
constexpr double kSecondsApart = 2.09;
constexpr int kSizes[][2] = {{640, 480}, {640, 360}, {320, 240}, {640, 480}, {848, 480}};

void write_truth(const std::vector<TrueObject>& objects) {
  const char* separator = "";
  std::cout << '[';
  for (const auto& [class_id, box, showing] : objects) {
    std::cout << separator << '[' << class_id;
    for (const float value : {box.left, box.top, box.right, box.bottom, showing})
      std::cout << ',' << value;
    std::cout << ']';
    separator = ",";
  }
  std::cout << "]\n";
}

void write_flight(uint32_t seed, int frames, const TensorFormat& wanted) {
  const auto [width, height] = kSizes[seed % std::size(kSizes)];
  const FrameFormat format{PixelFormat::kI420, width, height};
  const int area = width * height;
  tpu::Bytes pixels(area * 3 / 2), tensor(wanted.width * wanted.height * wanted.channels);
  const Frame frame{
      format, {pixels.data(), &pixels[area], &pixels[area * 5 / 4]}, {width, width / 2, width / 2}};
  Flight flight(seed, format);
  Scaler scaler(format, wanted, Fit::kStretch);
  for (int index = 0; index < frames; ++index) {
    flight.render(index * kSecondsApart, frame);
    scaler.scale(frame, tensor);
    write_truth(flight.truth());
    std::cout.write(reinterpret_cast<const char*>(tensor.data()), std::ssize(tensor));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 6) {
    std::cerr << "usage: render_examples FIRST_SEED SEEDS FRAMES_EACH WIDTH HEIGHT\n";
    return 2;
  }
  const auto number = [&](int position) { return std::stoi(argv[position]); };
  for (int index = 0; index < number(2); ++index)
    write_flight(number(1) + index, number(3), {.width = number(4), .height = number(5)});
  return std::cout.flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "render_examples: " << error.what() << '\n';
  return 1;
}
