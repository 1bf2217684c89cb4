#include "plugins/vision/photo/exposure_time.h"

#include <libexif/exif-data.h>

#include <ctime>
#include <memory>
#include <string>

namespace tpu::vision {

std::optional<std::chrono::sys_seconds> exposure_time(const std::filesystem::path& photo) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> data(exif_data_new_from_file(photo.c_str()),
                                                            exif_data_unref);
  if (!data) return std::nullopt;
  const auto text_of = [&](ExifTag tag) {
    const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_EXIF], tag);
    return entry && entry->data ? std::string(entry->data, entry->data + entry->size) : "";
  };
  std::tm fields{}, zone{};
  if (!strptime(text_of(EXIF_TAG_DATE_TIME_ORIGINAL).c_str(), "%Y:%m:%d %H:%M:%S", &fields))
    return std::nullopt;
  fields.tm_isdst = -1;
  const bool has_zone = strptime(text_of(EXIF_TAG_OFFSET_TIME_ORIGINAL).c_str(), "%z", &zone);
  return std::chrono::sys_seconds(
      std::chrono::seconds(has_zone ? timegm(&fields) - zone.tm_gmtoff : std::mktime(&fields)));
}

}  // namespace tpu::vision
