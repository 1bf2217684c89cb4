#include "driver/model/graft/appended_archive.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "driver/model/untrusted.h"

namespace tpu::graft {
namespace {

// The two records that hold offsets, and the places of their fields.
constexpr uint32_t kEndSignature = 0x06054B50, kEntrySignature = 0x02014B50;
constexpr size_t kEntryCount = 10, kDirectorySize = 12, kDirectoryOffset = 16, kCommentSize = 20;
constexpr size_t kEndBytes = 22;
constexpr size_t kEntryTextSizes[] = {28, 30, 32}, kEntryOffset = 42, kEntryBytes = 46;

void expect_sound(bool sound) {
  if (!sound) damaged("the archive at the end of a model is damaged");
}

template <class T>
T load_field(ByteView bytes, size_t at) {
  expect_sound(at <= bytes.size() && sizeof(T) <= bytes.size() - at);
  T value;
  std::memcpy(&value, &bytes[at], sizeof value);
  return value;
}

/// Modulo 2^32, so it subtracts too.
void add_to_field(Bytes& bytes, size_t at, uint32_t amount) {
  const uint32_t value = load_field<uint32_t>(bytes, at) + amount;
  std::memcpy(&bytes[at], &value, sizeof value);
}

std::optional<size_t> find_end_record(ByteView file) {
  for (size_t comment = 0; comment <= UINT16_MAX && comment + kEndBytes <= file.size(); ++comment) {
    const size_t at = file.size() - kEndBytes - comment;
    if (load_field<uint32_t>(file, at) == kEndSignature &&
        load_field<uint16_t>(file, at + kCommentSize) <= comment)
      return at;
  }
  return std::nullopt;
}

}  // namespace

AppendedArchive::AppendedArchive(ByteView file) {
  const std::optional<size_t> end = find_end_record(file);
  if (!end) return;
  const auto directory_size = load_field<uint32_t>(file, *end + kDirectorySize);
  expect_sound(directory_size <= *end);
  const size_t directory = *end - directory_size;

  offset_fields_ = {*end + kDirectoryOffset};
  const auto directory_offset = load_field<uint32_t>(file, offset_fields_[0]);
  uint32_t first_offset = directory_offset;
  size_t entry = directory;
  for (size_t left = load_field<uint16_t>(file, *end + kEntryCount); left > 0; --left) {
    expect_sound(entry + kEntryBytes <= *end &&
                 load_field<uint32_t>(file, entry) == kEntrySignature);
    offset_fields_.push_back(entry + kEntryOffset);
    first_offset = std::min(first_offset, load_field<uint32_t>(file, offset_fields_.back()));
    size_t entry_bytes = kEntryBytes;
    for (const size_t field : kEntryTextSizes)
      entry_bytes += load_field<uint16_t>(file, entry + field);
    entry += entry_bytes;
  }

  // Offsets may count from the file's start, the archive's, or that of a file it came from.
  expect_sound(directory_offset - first_offset <= directory);
  const size_t start = directory - (directory_offset - first_offset);
  const ByteView archive = file.subspan(start);
  bytes_.assign(archive.begin(), archive.end());
  for (size_t& field : offset_fields_) add_to_field(bytes_, field -= start, 0 - first_offset);
}

void AppendedArchive::append_to(Bytes& file) const {
  const auto start = static_cast<uint32_t>(file.size());
  file.insert(file.end(), bytes_.begin(), bytes_.end());
  for (const size_t field : offset_fields_) add_to_field(file, start + field, start);
}

}  // namespace tpu::graft
