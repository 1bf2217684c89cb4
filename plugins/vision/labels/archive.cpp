#include "plugins/vision/labels/archive.h"

#include <minizip/unzip.h>

#include <algorithm>
#include <memory>

#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

constexpr int kMaxEntries = 256;

/// What minizip takes for a file.
struct MemoryFile {
  ByteView bytes;
  size_t position = 0;
};

uLong read_memory(void*, void* stream, void* buffer, uLong size) {
  auto& file = *static_cast<MemoryFile*>(stream);
  const size_t count = std::min<size_t>(size, file.bytes.size() - file.position);
  std::copy_n(file.bytes.data() + file.position, count, static_cast<uint8_t*>(buffer));
  file.position += count;
  return count;
}

long seek_memory(void*, void* stream, ZPOS64_T offset, int origin) {
  auto& file = *static_cast<MemoryFile*>(stream);
  if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += file.position;
  if (origin == ZLIB_FILEFUNC_SEEK_END) offset += file.bytes.size();
  if (offset > file.bytes.size()) return -1;
  file.position = static_cast<size_t>(offset);
  return 0;
}

unzFile open_memory(MemoryFile& file) {
  zlib_filefunc64_def calls{};
  calls.opaque = &file;
  calls.zopen64_file = [](void* opaque, const void*, int) { return opaque; };
  calls.zread_file = read_memory;
  calls.zseek64_file = seek_memory;
  calls.ztell64_file = [](void*, void* stream) -> ZPOS64_T {
    return static_cast<MemoryFile*>(stream)->position;
  };
  calls.zclose_file = [](void*, void*) { return 0; };
  calls.zerror_file = [](void*, void*) { return 0; };
  return unzOpen2_64("", &calls);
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

}  // namespace

std::vector<ArchivedFile> read_archive(ByteView bytes, size_t limit) {
  MemoryFile memory{bytes};
  const std::unique_ptr<void, int (*)(unzFile)> archive(open_memory(memory), unzClose);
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

}  // namespace tpu::vision
