// What can be downloaded, as models/catalogue.json pins it, and the model that is built in.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tpuinfer/model.h"

namespace tpu::store {

inline constexpr std::string_view kFirmwareEntry = "firmware";
inline constexpr std::string_view kDefaultDetectorEntry = "ssd-mobilenet-v2";
inline constexpr std::string_view kSelfTestEntry = "testconv1";

enum class Role { kFirmware, kCompiled, kPlain, kLabels, kInput, kOutput };

struct CatalogueFile {
  Role role = Role::kCompiled;
  std::string_view url;  // only its name, if it is built here
  size_t size = 0;
  std::string_view sha256;

  /// What it is installed as: the end of its URL.
  std::string_view name() const { return url.substr(url.rfind('/') + 1); }
  /// Hashes only what has the right size.
  bool matches(ByteView content) const;
};

struct Entry {
  std::string_view name;
  std::string_view summary;
  std::string_view licence;
  std::vector<CatalogueFile> files;
  /// Of a retrained model: the entry from whose files `tpuctl fetch` builds its own.
  std::string_view base;

  /// Null if it has none.
  const CatalogueFile* file(Role role) const;
};

const std::vector<Entry>& catalogue();

/// An entry, and the file of it that a name singles out, if it does.
struct Match {
  const Entry* entry = nullptr;
  const CatalogueFile* file = nullptr;
};

/// Looks for an entry's name, or a file's with or without its extension. No entry if neither.
Match look_up(std::string_view name);
/// The same, but throws an Error that lists the names.
const Entry& entry_named(std::string_view name);
/// "ssd-mobilenet-v2, mobilenet-v2, ...", for messages.
std::string catalogue_names();

/// In lower-case hexadecimal.
std::string sha256(ByteView content);

/// The name of the detector that needs no download: see models/builtin/README.md.
inline constexpr std::string_view kBuiltinName = "builtin";

ModelPtr builtin_model();

}  // namespace tpu::store
