#include "models/store/firmware.h"

#include "models/store/installed.h"
#include "tpuinfer/error.h"
#include "tpuinfer/file.h"
#include "tpuinfer/limits.h"

namespace tpu::store {

Bytes load_firmware(const std::filesystem::path& file,
                    const std::function<void(const std::string&)>& warn) try {
  const Entry& entry = entry_named(kFirmwareEntry);
  if (file.empty()) return read_installed(entry, Role::kFirmware).content;

  Bytes image = read_file(file, "firmware", limits::kFirmwareBytes);
  if (image.empty()) fail(ErrorCode::kFirmware, file.string(), " is empty");
  if (!entry.file(Role::kFirmware)->matches(image)) {
    warn(concat("the firmware ", file.string(), " has an unknown SHA-256, and is sent as it is"));
  }
  return image;
} catch (const Error& error) {
  fail(ErrorCode::kFirmware, "the Coral needs its firmware: ", error.what());
}

}  // namespace tpu::store
