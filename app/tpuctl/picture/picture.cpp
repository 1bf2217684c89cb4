#include "app/tpuctl/picture/picture.h"

#include <libexif/exif-data.h>

#include <algorithm>
#include <memory>
#include <opencv2/core.hpp>

#include "app/tpuctl/cli/save.h"
#include "plugins/vision/text.h"
#include "tpuinfer/error.h"
#include "tpuinfer/file.h"

namespace tpu::ctl {
namespace {

constexpr size_t kMaxFileBytes = size_t{256} << 20;
constexpr uint64_t kMaxPixels = 128'000'000;

bool begins_with(ByteView file, std::initializer_list<uint8_t> magic) {
  return file.size() >= magic.size() && std::equal(magic.begin(), magic.end(), file.begin());
}

using Encoder = Bytes (*)(const Picture&);

Encoder encoder_for(const std::filesystem::path& path) {
  const std::string extension = vision::lower_case(path.extension().string());
  if (extension == ".png") return encode_png;
  return extension == ".jpg" || extension == ".jpeg" ? encode_jpeg : nullptr;
}

constexpr int kUpright = 1;

int orientation_of(ByteView exif) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> data(
      exif_data_new_from_data(exif.data(), static_cast<unsigned>(exif.size())), exif_data_unref);
  if (!data) throw std::bad_alloc();
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (!entry || entry->size < sizeof(ExifShort)) return kUpright;
  return exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
}

}  // namespace

Picture::Picture(size_t columns, size_t rows)
    : width(static_cast<int>(columns)), height(static_cast<int>(rows)) {
  if (uint64_t{columns} * rows > kMaxPixels) {
    fail(ErrorCode::kInvalidArgument, "at ", columns, "x", rows, " it is past the limit of ",
         kMaxPixels / 1'000'000, " million pixels; scale it down");
  }
  pixels.resize(3 * columns * rows);
}

vision::Frame Picture::frame() {
  return {{vision::PixelFormat::kRgb, width, height}, {pixels.data()}, {ptrdiff_t{3} * width}};
}

Picture read_picture(const std::filesystem::path& path) {
  const Bytes file = read_file(path, "picture", kMaxFileBytes);
  try {
    if (begins_with(file, {0xFF, 0xD8})) return decode_jpeg(file);
    if (begins_with(file, {0x89, 'P', 'N', 'G'})) return decode_png(file);
    fail(ErrorCode::kInvalidArgument,
         file.empty() ? "it is empty" : "it is neither JPEG nor PNG; convert it to one of them");
  } catch (const Error& error) {
    fail(error.code(), "cannot read the picture ", path.string(), ": ", error.what());
  }
}

bool can_write_picture(const std::filesystem::path& path) { return encoder_for(path) != nullptr; }

void write_picture(const std::filesystem::path& path, const Picture& picture) {
  const Encoder encode = encoder_for(path);
  if (!encode) fail(ErrorCode::kInvalidArgument, path.string(), " must end in .png or .jpg");
  save_file(path, encode(picture));
}

Picture turn_upright(Picture stored, ByteView exif) {
  const int orientation = orientation_of(exif);
  if (orientation <= kUpright || orientation > 8) return stored;
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;

  cv::Mat pixels(stored.height, stored.width, CV_8UC3, stored.pixels.data());
  if (from_right) cv::flip(pixels, pixels, 1);
  if (from_bottom) cv::flip(pixels, pixels, 0);
  if (!transposed) return stored;
  Picture upright(stored.height, stored.width);
  cv::transpose(pixels, cv::Mat(upright.height, upright.width, CV_8UC3, upright.pixels.data()));
  return upright;
}

}  // namespace tpu::ctl
