#include <iostream>

#include "tests/support/tiny_models.h"
#include "tpuinfer/file.h"

int main(int count, char** arguments) try {
  if (count != 2) throw std::invalid_argument("usage: write_tiny_models FOLDER");
  const std::filesystem::path folder = arguments[1];
  const std::string_view labels = "red\ngreen\nblue\n";
  std::filesystem::create_directories(folder);
  tpu::write_file(folder / "classifier.tflite", tpu::test::tiny_classifier());
  tpu::write_file(folder / "detector.tflite", tpu::test::tiny_detector());
  tpu::write_file(folder / "colours.txt", tpu::Bytes(labels.begin(), labels.end()));
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
