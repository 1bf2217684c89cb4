#include "plugins/vision/labels/archive.h"

#include <minizip/unzip.h>

#include <algorithm>
#include <cstdio>
#include <memory>

#include "plugins/vision/text.h"
#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

constexpr int kMaxEntries = 256;

/// minizip reads the bytes as it would a file. Null if they end in no archive.
unzFile open_memory(ByteView bytes) {
  zlib_filefunc64_def calls{};
  fill_fopen64_filefunc(&calls);
  calls.zopen64_file = [](void*, const void* given, int) -> void* {
    const ByteView& view = *static_cast<const ByteView*>(given);
    return view.empty() ? nullptr : fmemopen(const_cast<uint8_t*>(view.data()), view.size(), "rb");
  };
  return unzOpen2_64(&bytes, &calls);
}

void require(bool sound) {
  if (!sound) fail(ErrorCode::kBadModel, "the archive at the end of the model is damaged");
}

Bytes read_entry(unzFile archive, size_t size) {
  Bytes bytes(size);
  require(unzOpenCurrentFile(archive) == UNZ_OK);
  const int count = unzReadCurrentFile(archive, bytes.data(), static_cast<unsigned>(size));
  // Closing checks the CRC.
  require(unzCloseCurrentFile(archive) == UNZ_OK && count == static_cast<int>(size));
  return bytes;
}

/// The compiler drops the metadata that names the label file, and may keep the archive.
bool is_usual_name(std::string_view name) {
  const std::string lower = lower_case(name);
  for (const char* word : {"label", "class", "names", "meta"}) {
    if (lower.find(word) != std::string::npos) return true;
  }
  return false;
}

const ArchivedFile* choose_file(const std::vector<ArchivedFile>& files, const Metadata& metadata) {
  for (const TensorMetadata& output : metadata.outputs) {
    for (const std::string& name : output.label_files) {
      const auto file = std::ranges::find(files, name, &ArchivedFile::name);
      if (file != files.end()) return &*file;
    }
  }
  for (const ArchivedFile& file : files) {
    if (is_usual_name(file.name)) return &file;
  }
  // Ultralytics has also used the name of a temporary file.
  const bool lone_text = files.size() == 1 && files[0].name.ends_with(".txt");
  return lone_text ? files.data() : nullptr;
}

}  // namespace

std::vector<ArchivedFile> read_archive(ByteView bytes, size_t limit) {
  const std::unique_ptr<void, int (*)(unzFile)> archive(open_memory(bytes), unzClose);
  unz_global_info64 directory{};
  if (!archive || unzGetGlobalInfo64(archive.get(), &directory) != UNZ_OK) return {};

  std::vector<ArchivedFile> files;
  for (ZPOS64_T i = 0; i < std::min<ZPOS64_T>(directory.number_entry, kMaxEntries); ++i) {
    require((i == 0 ? unzGoToFirstFile : unzGoToNextFile)(archive.get()) == UNZ_OK);
    unz_file_info64 entry{};
    char name[256] = {};
    require(unzGetCurrentFileInfo64(archive.get(), &entry, name, sizeof name - 1, nullptr, 0,
                                    nullptr, 0) == UNZ_OK);
    if (entry.uncompressed_size == 0 || entry.uncompressed_size > limit) continue;
    files.push_back(
        {name, read_entry(archive.get(), static_cast<size_t>(entry.uncompressed_size))});
    limit -= files.back().bytes.size();
  }
  return files;
}

std::optional<LabelFile> labels_in_model(const Model& model) {
  const std::vector<ArchivedFile> files = read_archive(model.bytes(), 2 * kLabelFileBytes);
  const ArchivedFile* file = choose_file(files, model.metadata());
  if (!file) return std::nullopt;
  return parse_label_file(file->bytes, concat("'", file->name, "' in the model"));
}

}  // namespace tpu::vision
