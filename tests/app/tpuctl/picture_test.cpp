#include "app/tpuctl/picture/picture.h"

#include <png.h>

#include <array>
#include <cstdio>

// clang-format off
#include <jpeglib.h>
// clang-format on

#include "tests/support/errors.h"
#include "tests/support/scratch_folder.h"
#include "tpuinfer/file.h"

namespace tpu::ctl {
namespace {

using Colour = std::array<int, 3>;
constexpr int kWidth = 48, kHeight = 32;

Colour colour_at(const Picture& picture, int x, int y) {
  const uint8_t* pixel = &picture.pixels[size_t{3} * (picture.width * y + x)];
  return {pixel[0], pixel[1], pixel[2]};
}

void expect_near(const Colour& got, const Colour& wanted) {
  for (int c = 0; c < 3; ++c) EXPECT_NEAR(got[c], wanted[c], 3);
}

/// TIFF data whose second entry is the orientation.
Bytes exif(uint8_t orientation, bool little_endian) {
  if (little_endian) {
    return {'I', 'I', 42, 0, 8, 0,    0, 0, 2, 0, 0, 1, 3, 0,           1, 0, 0,
            0,   9,   0,  0, 0, 0x12, 1, 3, 0, 1, 0, 0, 0, orientation, 0, 0, 0};
  }
  return {'M', 'M', 0, 42, 0, 0, 0,    8, 0, 2, 1, 0, 0, 3, 0,           0, 0,
          1,   0,   9, 0,  0, 1, 0x12, 0, 3, 0, 0, 0, 1, 0, orientation, 0, 0};
}

class Pictures : public ::testing::Test {
 protected:
  /// Every sample is 0, but for `pixel` in the 16x16 block at the top left.
  void write_jpeg(J_COLOR_SPACE given, J_COLOR_SPACE stored, const Bytes& pixel,
                  bool progressive = false, const Bytes& tiff = {}) {
    jpeg_error_mgr errors{};
    jpeg_compress_struct codec{.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&codec);
    FILE* file = std::fopen(path_.c_str(), "wb");
    jpeg_stdio_dest(&codec, file);
    codec.image_width = kWidth;
    codec.image_height = kHeight;
    codec.input_components = static_cast<int>(pixel.size());
    codec.in_color_space = given;
    jpeg_set_defaults(&codec);
    jpeg_set_colorspace(&codec, stored);
    jpeg_set_quality(&codec, 100, TRUE);
    if (progressive) jpeg_simple_progression(&codec);
    jpeg_start_compress(&codec, TRUE);
    Bytes marker = {'E', 'x', 'i', 'f', 0, 0};
    marker.insert(marker.end(), tiff.begin(), tiff.end());
    jpeg_write_marker(&codec, JPEG_APP0 + 1, marker.data(), marker.size());
    for (int y = 0; y < kHeight; ++y) {
      Bytes row(kWidth * pixel.size());
      for (size_t i = 0; y < 16 && i < 16 * pixel.size(); ++i) row[i] = pixel[i % pixel.size()];
      uint8_t* start = row.data();
      jpeg_write_scanlines(&codec, &start, 1);
    }
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
    std::fclose(file);
  }

  /// Each row repeats `bytes`.
  void write_png(int type, int depth, const Bytes& bytes, bool interlaced = false,
                 Bytes tiff = {}) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    FILE* file = std::fopen(path_.c_str(), "wb");
    png_init_io(png, file);
    png_set_IHDR(png, info, kWidth, kHeight, depth, type, interlaced, 0, 0);
    const std::array<png_color, 3> palette = {{{0, 0, 0}, {9, 9, 9}, {200, 100, 50}}};
    const std::array<png_byte, 1> opacity = {0};
    if (type == PNG_COLOR_TYPE_PALETTE) {
      png_set_PLTE(png, info, palette.data(), palette.size());
      png_set_tRNS(png, info, opacity.data(), opacity.size(), nullptr);
    }
    if (!tiff.empty()) png_set_eXIf_1(png, info, tiff.size(), tiff.data());
    png_write_info(png, info);
    Bytes row(kWidth * 8);
    for (size_t i = 0; i < row.size(); ++i) row[i] = bytes[i % bytes.size()];
    std::vector<uint8_t*> rows(kHeight, row.data());
    png_write_image(png, rows.data());
    png_write_end(png, nullptr);
    png_destroy_write_struct(&png, &info);
    std::fclose(file);
  }

  Colour corner() const { return colour_at(read_picture(path_), 5, 5); }
  ::testing::AssertionResult refused(std::string_view word) const {
    return test::fails_with([&] { read_picture(path_); }, ErrorCode::kInvalidArgument,
                            {"picture.data", word});
  }

  test::ScratchFolder folder_;
  std::filesystem::path path_ = folder_ / "picture.data";
};

TEST_F(Pictures, ReadsEveryKindOfJpeg) {
  for (const bool progressive : {false, true}) {
    write_jpeg(JCS_RGB, JCS_YCbCr, {200, 100, 50}, progressive);
    expect_near(corner(), {200, 100, 50});
  }
  write_jpeg(JCS_GRAYSCALE, JCS_GRAYSCALE, {77});
  expect_near(corner(), {77, 77, 77});
  for (const J_COLOR_SPACE stored : {JCS_CMYK, JCS_YCCK}) {
    write_jpeg(JCS_CMYK, stored, {255, 128, 64, 200});  // inverted, as Adobe's marker says
    expect_near(corner(), {200, 100, 50});
  }
}

TEST_F(Pictures, StretchesThermalCountsButNotAnOrdinaryPicture) {
  for (const bool interlaced : {false, true}) {
    write_png(PNG_COLOR_TYPE_GRAY, 16, {200, 1, 202, 1}, interlaced);
    expect_near(colour_at(read_picture(path_), 0, 5), {21, 21, 21});
    expect_near(corner(), {234, 234, 234});
  }
  write_png(PNG_COLOR_TYPE_GRAY, 16, {10, 1, 202, 1});
  EXPECT_EQ(corner(), (Colour{201, 201, 201}));
}

TEST_F(Pictures, ReadsEveryKindOfPng) {
  const struct {
    int type, depth;
    Bytes bytes;
    Colour colour;
  } cases[] = {
      {PNG_COLOR_TYPE_RGB, 8, {200, 100, 50}, {200, 100, 50}},
      {PNG_COLOR_TYPE_RGB, 16, {200, 200, 100, 100, 50, 50}, {200, 100, 50}},
      {PNG_COLOR_TYPE_RGBA, 8, {200, 100, 50, 255}, {200, 100, 50}},
      {PNG_COLOR_TYPE_RGBA, 8, {200, 100, 50, 0}, {255, 255, 255}},
      {PNG_COLOR_TYPE_RGBA, 16, {200, 200, 100, 100, 50, 50, 0, 0}, {255, 255, 255}},
      {PNG_COLOR_TYPE_RGBA, 16, {0, 0, 0, 0, 0, 0, 128, 128}, {127, 127, 127}},
      {PNG_COLOR_TYPE_GRAY, 1, {0xFF}, {255, 255, 255}},
      {PNG_COLOR_TYPE_GRAY, 16, {77, 77}, {77, 77, 77}},
      {PNG_COLOR_TYPE_GRAY_ALPHA, 8, {0, 128}, {127, 127, 127}},
      {PNG_COLOR_TYPE_PALETTE, 4, {0x22}, {200, 100, 50}},
      {PNG_COLOR_TYPE_PALETTE, 8, {0}, {255, 255, 255}},
  };
  for (const auto& [type, depth, bytes, colour] : cases) {
    for (const bool interlaced : {false, true}) {
      write_png(type, depth, bytes, interlaced);
      EXPECT_EQ(corner(), colour) << "type " << type << ", depth " << depth;
    }
  }
}

TEST_F(Pictures, TurnsAsExifAsks) {
  // Where the stored top left corner is shown, for orientations 1 to 8.
  const std::array<std::array<bool, 2>, 8> right_and_bottom = {{{false, false},
                                                                {true, false},
                                                                {true, true},
                                                                {false, true},
                                                                {false, false},
                                                                {true, false},
                                                                {true, true},
                                                                {false, true}}};
  for (int orientation = 1; orientation <= 8; ++orientation) {
    write_jpeg(JCS_GRAYSCALE, JCS_GRAYSCALE, {255}, false, exif(orientation, orientation % 2));
    const Picture picture = read_picture(path_);
    EXPECT_EQ(picture.width, orientation < 5 ? kWidth : kHeight);
    const auto [right, bottom] = right_and_bottom[orientation - 1];
    SCOPED_TRACE(orientation);
    expect_near(colour_at(picture, right ? picture.width - 1 : 0, bottom ? picture.height - 1 : 0),
                {255, 255, 255});
  }
  write_png(PNG_COLOR_TYPE_GRAY, 8, {1}, false, exif(6, true));
  EXPECT_EQ(read_picture(path_).width, kHeight);
  write_jpeg(JCS_GRAYSCALE, JCS_GRAYSCALE, {255}, false, Bytes(20, 0xFF));
  EXPECT_EQ(read_picture(path_).width, kWidth);
}

TEST_F(Pictures, RefusesAFileCutAnywhere) {
  const auto cut_everywhere = [&] {
    const Bytes whole = read_file(path_, "picture", 1 << 20);
    for (size_t size = 8; size + 4 < whole.size(); size += 7) {
      write_file(path_, ByteView(whole).first(size));
      ASSERT_TRUE(refused("cut short")) << size << " of " << whole.size();
    }
  };
  for (const bool progressive : {false, true}) {
    write_jpeg(JCS_RGB, JCS_YCbCr, {200, 100, 50}, progressive);
    cut_everywhere();
  }
  write_png(PNG_COLOR_TYPE_RGB, 8, {1, 2, 3, 4, 5});
  cut_everywhere();
}

TEST_F(Pictures, ReadsAJpegWithStrayBytesOrDataAfterIt) {
  write_jpeg(JCS_RGB, JCS_YCbCr, {200, 100, 50});
  Bytes file = read_file(path_, "picture", 1 << 20);
  file.insert(file.begin() + 2, 3, 0);
  file.resize(file.size() + 100);
  write_file(path_, file);
  expect_near(corner(), {200, 100, 50});
}

TEST_F(Pictures, RefusesOtherFilesAndHugePictures) {
  write_file(path_, Bytes{'G', 'I', 'F', '8', '9', 'a'});
  EXPECT_TRUE(refused("neither JPEG nor PNG"));
  write_file(path_, {});
  EXPECT_TRUE(refused("empty"));
  EXPECT_TRUE(test::fails_with([] { const Picture huge(65536, 65536); },
                               ErrorCode::kInvalidArgument, {"65536x65536", "limit"}));
}

TEST_F(Pictures, WritesByExtension) {
  Picture picture(33, 17);
  for (size_t i = 0; i < picture.pixels.size(); ++i) picture.pixels[i] = 200 - i % 3 * 70;
  write_picture(folder_ / "a.png", picture);
  EXPECT_EQ(read_picture(folder_ / "a.png").pixels, picture.pixels);
  write_picture(folder_ / "a.JPG", picture);
  EXPECT_EQ(read_file(folder_ / "a.JPG", "picture", 1 << 20)[1], 0xD8);
  expect_near(colour_at(read_picture(folder_ / "a.JPG"), 32, 16), {200, 130, 60});
  EXPECT_FALSE(can_write_picture("a.bmp"));
}

}  // namespace
}  // namespace tpu::ctl
