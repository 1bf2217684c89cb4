#include <cstdio>  // jpeglib.h needs FILE, and must come before jerror.h
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <array>
#include <csetjmp>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "app/tpuctl/picture/codecs.h"
#include "tpuinfer/error.h"

namespace tpu::ctl {
namespace {

constexpr int kQuality = 92;
constexpr int kExifMarker = JPEG_APP0 + 1;

/// Turns libjpeg's errors into exceptions, none of which crosses its C code.
class Guard : public jpeg_error_mgr {
 public:
  Guard() {
    jpeg_std_error(this);
    error_exit = escape;
    emit_message = [](j_common_ptr codec, int) {
      // libjpeg only warns of lost pixels, and makes them up.
      const int code = codec->err->msg_code;
      if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
          code == JWRN_MUST_RESYNC) {
        escape(codec);
      }
    };
  }

  /// An error jumps out of `calls`, which must therefore own nothing.
  template <class Calls>
  void run(const Calls& calls) {
    if (setjmp(landing_) != 0) {
      if (msg_code == JWRN_JPEG_EOF) fail(ErrorCode::kInvalidArgument, "the JPEG is cut short");
      fail(ErrorCode::kInvalidArgument, "libjpeg says: ", message_.data());
    }
    calls();
  }

 private:
  static void escape(j_common_ptr codec) {
    auto* guard = static_cast<Guard*>(codec->err);
    guard->format_message(codec, guard->message_.data());
    std::longjmp(guard->landing_, 1);
  }

  std::jmp_buf landing_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
};

Bytes exif_of(const jpeg_decompress_struct& codec) {
  constexpr std::string_view kHeader("Exif\0\0", 6);
  for (auto* marker = codec.marker_list; marker; marker = marker->next) {
    const std::string_view data(reinterpret_cast<char*>(marker->data), marker->data_length);
    if (data.starts_with(kHeader)) return {data.begin() + kHeader.size(), data.end()};
  }
  return {};
}

/// Adobe's programs, which write nearly all such files, store the inks inverted.
void cmyk_to_rgb(ByteView inks, bool inverted, uint8_t* rgb) {
  const int flip = inverted ? 0 : 0xFF;
  for (size_t pixel = 0; pixel < inks.size(); pixel += 4) {
    for (size_t c = 0; c < 3; ++c) {
      *rgb++ = ((inks[pixel + c] ^ flip) * (inks[pixel + 3] ^ flip) + 127) / 255;
    }
  }
}

}  // namespace

Picture decode_jpeg(ByteView file) {
  Guard guard;
  jpeg_decompress_struct codec{.err = &guard};
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> owner(
      &codec, jpeg_destroy_decompress);
  guard.run([&] {
    jpeg_create_decompress(&codec);
    jpeg_mem_src(&codec, file.data(), file.size());
    jpeg_save_markers(&codec, kExifMarker, 0xFFFF);
    jpeg_read_header(&codec, TRUE);
  });

  Picture picture(codec.image_width, codec.image_height);
  const bool cmyk = codec.num_components == 4;
  Bytes inks(cmyk ? 4 * picture.width : 0);
  codec.out_color_space = cmyk ? JCS_CMYK : JCS_RGB;
  guard.run([&] {
    jpeg_start_decompress(&codec);
    for (int y = 0; y < picture.height; ++y) {
      uint8_t* row = cmyk ? inks.data() : picture.row(y);
      jpeg_read_scanlines(&codec, &row, 1);
      if (cmyk) cmyk_to_rgb(inks, codec.saw_Adobe_marker, picture.row(y));
    }
  });
  return turn_upright(std::move(picture), exif_of(codec));
}

Bytes encode_jpeg(const Picture& picture) {
  // libjpeg's memory destination cannot be freed safely after an error; a stream can.
  char* buffer = nullptr;
  size_t size = 0;
  const std::unique_ptr<char*, void (*)(char**)> memory(&buffer, [](char** at) { std::free(*at); });
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(open_memstream(&buffer, &size), std::fclose);
  if (!stream) throw std::bad_alloc();

  Guard guard;
  jpeg_compress_struct codec{.err = &guard};
  const std::unique_ptr<jpeg_compress_struct, void (*)(j_compress_ptr)> owner(
      &codec, jpeg_destroy_compress);
  guard.run([&] {
    jpeg_create_compress(&codec);
    jpeg_stdio_dest(&codec, stream.get());
    codec.image_width = picture.width;
    codec.image_height = picture.height;
    codec.input_components = 3;
    codec.in_color_space = JCS_RGB;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, kQuality, TRUE);
    jpeg_start_compress(&codec, TRUE);
    for (int y = 0; y < picture.height; ++y) {
      auto* row = const_cast<uint8_t*>(picture.row(y));
      jpeg_write_scanlines(&codec, &row, 1);
    }
    jpeg_finish_compress(&codec);  // which flushes the stream
  });
  return {buffer, buffer + size};
}

}  // namespace tpu::ctl
