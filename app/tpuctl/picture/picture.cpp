#include "app/tpuctl/picture/picture.h"

#include <algorithm>

#include "app/tpuctl/cli/save.h"
#include "app/tpuctl/picture/codecs.h"
#include "plugins/vision/labels/encoding.h"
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

}  // namespace tpu::ctl
