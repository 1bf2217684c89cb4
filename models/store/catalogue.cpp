#include "models/store/catalogue.h"

#include <nettle/base16.h>
#include <nettle/sha2.h>

#include <array>

#include "tpuinfer/error.h"

namespace tpu::store {

bool CatalogueFile::matches(ByteView content) const {
  return content.size() == size && store::sha256(content) == sha256;
}

const CatalogueFile* Entry::file(Role role) const {
  for (const CatalogueFile& candidate : files) {
    if (candidate.role == role) return &candidate;
  }
  return nullptr;
}

const std::vector<Entry>& catalogue() {
  static const std::vector<Entry> entries = {
#include "catalogue.inc"
  };
  return entries;
}

Match look_up(std::string_view name) {
  for (const Entry& entry : catalogue()) {
    if (entry.name == name) return {&entry, nullptr};
    for (const CatalogueFile& file : entry.files) {
      const std::string_view stem = file.name().substr(0, file.name().rfind('.'));
      if (name == file.name() || name == stem) return {&entry, &file};
    }
  }
  return {};
}

const Entry& entry_named(std::string_view name) {
  const Entry* entry = look_up(name).entry;
  if (!entry) {
    fail(ErrorCode::kNotFound, "the catalogue has no '", name, "'; it has ", catalogue_names());
  }
  return *entry;
}

std::string catalogue_names() {
  std::string names;
  for (const Entry& entry : catalogue()) names.append(names.empty() ? "" : ", ").append(entry.name);
  return names;
}

std::string sha256(ByteView content) {
  sha256_ctx context;
  std::array<uint8_t, SHA256_DIGEST_SIZE> digest{};
  sha256_init(&context);
  if (!content.empty()) sha256_update(&context, content.size(), content.data());
  sha256_digest(&context, digest.size(), digest.data());
  std::string text(BASE16_ENCODE_LENGTH(digest.size()), '\0');
  base16_encode_update(text.data(), digest.size(), digest.data());
  return text;
}

}  // namespace tpu::store
