#include <png.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "app/tpuctl/picture/picture.h"
#include "plugins/vision/frame/stretcher.h"
#include "tpuinfer/error.h"

namespace tpu::ctl {
namespace {

/// Turns the 16-bit grey at the start of each row into RGB.
void show_counts(Picture& picture) {
  Bytes greys(picture.pixels.size() / 3);
  vision::Stretcher().convert(
      {picture.pixels.data(), ptrdiff_t{3} * picture.width, picture.width, picture.height, true},
      greys.data(), picture.width);
  for (size_t i = 0; i < picture.pixels.size(); ++i) picture.pixels[i] = greys[i / 3];
}

/// libpng's full reader: its simplified one changes pixels by their gamma, and hides EXIF data.
class Reader {
 public:
  explicit Reader(ByteView file)
      : rest_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, escape, ignore)),
        info_(png_create_info_struct(png_)) {
    png_set_read_fn(png_, this, supply);
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Picture read() {
    if (!info_) throw std::bad_alloc();
    guarded([&] { png_read_info(png_, info_); });
    Picture picture(png_get_image_width(png_, info_), png_get_image_height(png_, info_));
    std::vector<uint8_t*> rows(picture.height);
    for (int y = 0; y < picture.height; ++y) rows[y] = picture.row(y);
    const bool has_counts = png_get_bit_depth(png_, info_) == 16 &&
                            png_get_color_type(png_, info_) == PNG_COLOR_TYPE_GRAY &&
                            !png_get_valid(png_, info_, PNG_INFO_tRNS);
    guarded([&] {
      if (!has_counts) ask_for_rgb();
      png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
      png_read_image(png_, rows.data());
      png_read_end(png_, info_);
    });
    if (has_counts) show_counts(picture);

    png_uint_32 exif_size = 0;
    png_bytep exif = nullptr;
    png_get_eXIf_1(png_, info_, &exif_size, &exif);
    Bytes headed = {'E', 'x', 'i', 'f', 0, 0};
    std::copy_n(exif, exif_size, std::back_inserter(headed));
    return turn_upright(std::move(picture), headed);
  }

 private:
  void ask_for_rgb() {
    const png_color_16 white{0, 255, 255, 255, 255};
    png_set_expand(png_);
    png_set_scale_16(png_);
    png_set_gray_to_rgb(png_);
    png_set_background(png_, &white, PNG_BACKGROUND_GAMMA_SCREEN, 0, 1.0);
  }

  /// An error jumps out of `calls`, which must therefore own nothing.
  template <class Calls>
  void guarded(const Calls& calls) {
    if (setjmp(png_jmpbuf(png_)) != 0) {
      fail(ErrorCode::kInvalidArgument, "the PNG is damaged: ", message_.data());
    }
    calls();
  }

  static void supply(png_structp png, png_bytep target, size_t size) {
    ByteView& rest = static_cast<Reader*>(png_get_io_ptr(png))->rest_;
    if (size > rest.size()) png_error(png, "it is cut short");
    std::memcpy(target, rest.data(), size);
    rest = rest.subspan(size);
  }

  static void escape(png_structp png, const char* message) {
    auto& kept = static_cast<Reader*>(png_get_error_ptr(png))->message_;
    std::strncpy(kept.data(), message, kept.size() - 1);
    png_longjmp(png, 1);
  }

  static void ignore(png_structp, const char*) {}

  ByteView rest_;
  std::array<char, 128> message_{};
  png_structp png_;
  png_infop info_;
};

}  // namespace

Picture decode_png(ByteView file) { return Reader(file).read(); }

Bytes encode_png(const Picture& picture) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = picture.width;
  image.height = picture.height;
  image.format = PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  Bytes file(size);
  if (!png_image_write_to_memory(&image, file.data(), &size, 0, picture.pixels.data(), 0,
                                 nullptr)) {
    fail(ErrorCode::kIo, "cannot make a PNG: ", image.message);
  }
  file.resize(size);
  return file;
}

}  // namespace tpu::ctl
