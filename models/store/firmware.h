#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "tpuinfer/tensor.h"

namespace tpu::store {

/// The image in `file` as it is, with a warning if it is not the catalogue's; or, if `file` is
/// empty, the installed one. Throws Error: kFirmware.
Bytes load_firmware(const std::filesystem::path& file,
                    const std::function<void(const std::string&)>& warn);

}  // namespace tpu::store
