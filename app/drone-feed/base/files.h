#pragma once

#include <filesystem>
#include <string_view>

#include "app/drone-feed/base/owned.h"
#include "plugins/vision/engine/whole_writes.h"

namespace tpu::feed {

using vision::write_whole;

/// Throws Error for an errno, with its remedy. `action` is as in "record in FOLDER", and `cap_key`
/// is the key of the configuration that limits the space taken.
[[noreturn]] void fail_to_write(std::string_view action, int cause, std::string_view cap_key);

/// False once an open file has been deleted or moved, or its disk has gone.
bool is_still_at(const Descriptor& file, const std::filesystem::path& path);

struct OpenFile {
  Descriptor descriptor;
  int64_t size = 0;
};

/// A plain file, for reading, or null. It follows no link below the folder.
std::shared_ptr<OpenFile> open_within(const std::filesystem::path& folder,
                                      const std::filesystem::path& name);
/// Why a folder cannot be listed, or nothing if it can.
std::string why_unreadable(const std::filesystem::path& folder);
/// Whether a name fits a regular expression.
bool matches(const char* pattern, const std::string& name);

}  // namespace tpu::feed
