// classify MODEL PICTURE.png [FIRMWARE]: the best class of a classifier with uint8 at both ends.
// A compiled model runs on the Coral, and a plain one on the CPU.
#include <png.h>
#include <tpuinfer/file.h>
#include <tpuinfer/libusb_bus.h>
#include <tpuinfer/session.h>

#include <algorithm>
#include <iostream>

int main(int count, char** args) try {
  if (count < 3) throw std::runtime_error("usage: classify MODEL PICTURE.png [FIRMWARE]");
  png_image png{.version = PNG_IMAGE_VERSION};
  if (!png_image_begin_read_from_file(&png, args[2])) throw std::runtime_error(png.message);
  png.format = PNG_FORMAT_RGB;
  tpu::Bytes pixels(size_t{3} * png.width * png.height);
  if (!png_image_finish_read(&png, nullptr, pixels.data(), 0, nullptr))
    throw std::runtime_error(png.message);

  const auto firmware = [&] {
    return count > 3 ? tpu::read_file(args[3], "firmware", 1 << 20) : tpu::Bytes();
  };
  tpu::Session session(tpu::Model::load(args[1]),
                       {.bus = tpu::usb::libusb_bus(), .firmware = firmware});
  const tpu::Shape& shape = session.model().graph().input(0).shape;  // 1, height, width, 3
  tpu::Bytes input;
  for (size_t y = 0, height = shape.at(1); y < height; ++y)
    for (size_t x = 0, width = shape.at(2); x < width; ++x)
      std::copy_n(&pixels[3 * (y * png.height / height * png.width + x * png.width / width)], 3,
                  std::back_inserter(input));

  tpu::Slot done = session.run(std::array<tpu::ByteView, 1>{input});
  const tpu::ByteView scores = done.output(0);
  std::cout << "class " << std::ranges::max_element(scores) - scores.begin() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
