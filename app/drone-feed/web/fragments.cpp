#include "app/drone-feed/web/fragments.h"

#include <vector>

namespace tpu::feed {
namespace {

using Ticks = std::chrono::duration<int64_t, std::ratio<1, 90000>>;

constexpr int kTrack = 1;
constexpr int kSequenceSet = 7, kPictureSet = 8, kDelimiter = 9;  // kinds of H.264 unit
constexpr uint32_t kOne = 0x10000;                                // in 16.16 fixed point

std::string big_endian(uint64_t number, int size) {
  std::string bytes(size, '\0');
  for (; size > 0; number >>= 8) bytes[--size] = static_cast<char>(number);
  return bytes;
}

std::string u16(uint64_t number) { return big_endian(number, 2); }
std::string u32(uint64_t number) { return big_endian(number, 4); }
std::string zeros(size_t count) { return std::string(count, '\0'); }

std::string box(const char* type, const std::string& content) {
  return u32(content.size() + 8) + type + content;
}

/// The top byte of `flags` is the box's version.
std::string full_box(const char* type, uint32_t flags, const std::string& content) {
  return box(type, u32(flags) + content);
}

int kind_of(std::string_view unit) { return unit[0] & 0x1f; }

std::vector<std::string_view> units_of(std::string_view picture) {
  // Of a start code's bytes, the 1 is the quickest to search for.
  const auto after_start_code = [&](size_t from) {
    for (size_t one = from + 1; (one = picture.find('\1', one + 1)) != picture.npos;) {
      if (picture[one - 1] == 0 && picture[one - 2] == 0) return one + 1;
    }
    return picture.npos;
  };
  std::vector<std::string_view> units;
  for (size_t start = after_start_code(0); start != picture.npos;) {
    const size_t next = after_start_code(start);
    std::string_view unit = picture.substr(start, next == picture.npos ? next : next - 3 - start);
    unit = unit.substr(0, unit.find_last_not_of('\0') + 1);
    if (!unit.empty()) units.push_back(unit);
    start = next;
  }
  return units;
}

std::string sample_entry(const std::string& sequence_set, const std::string& picture_set,
                         const GstVideoInfo& shape) {
  // Lengths of four bytes, and one set of each kind.
  const std::string decoder = '\1' + sequence_set.substr(1, 3) + "\xff\xe1" +
                              u16(sequence_set.size()) + sequence_set + '\1' +
                              u16(picture_set.size()) + picture_set;
  const std::string dots_per_inch = u32(uint64_t{72} * kOne);
  return box("avc1", zeros(6) + u16(1) + zeros(16) + u16(shape.width) + u16(shape.height) +
                         dots_per_inch + dots_per_inch + zeros(4) + u16(1) + zeros(32) + u16(24) +
                         u16(0xffff) + box("avcC", decoder) +
                         box("pasp", u32(shape.par_n) + u32(shape.par_d)));
}

// No duration is given anywhere, which tells a browser that the stream is live.
std::string movie(const std::string& entry, const GstVideoInfo& shape) {
  const std::string times = zeros(8) + u32(Ticks::period::den) + zeros(4);
  const std::string identity = u32(kOne) + zeros(12) + u32(kOne) + zeros(12) + u32(1 << 30);
  const std::string no_samples = full_box("stts", 0, zeros(4)) + full_box("stsc", 0, zeros(4)) +
                                 full_box("stsz", 0, zeros(8)) + full_box("stco", 0, zeros(4));
  const std::string media =
      full_box("mdhd", 0, times + u16(0x55c4) + zeros(2)) +  // in no language
      full_box("hdlr", 0, zeros(4) + "vide" + zeros(13)) +
      box("minf", full_box("vmhd", 1, zeros(8)) +
                      box("dinf", full_box("dref", 0, u32(1) + full_box("url ", 1, ""))) +
                      box("stbl", full_box("stsd", 0, u32(1) + entry) + no_samples));
  const uint64_t shown_width = uint64_t{kOne} * shape.width * shape.par_n / shape.par_d;
  const std::string track = zeros(8) + u32(kTrack) + zeros(24) + identity + u32(shown_width) +
                            u32(uint64_t{kOne} * shape.height);
  return full_box(
             "mvhd", 0,
             times + u32(kOne) + u16(0x100) + zeros(10) + identity + zeros(24) + u32(kTrack + 1)) +
         box("trak", full_box("tkhd", 3, track) + box("mdia", media)) +
         box("mvex", full_box("trex", 0, u32(kTrack) + u32(1) + zeros(12)));
}

}  // namespace

std::string mp4_header(std::string_view keyframe, const GstVideoInfo& shape) {
  std::string sequence_set, picture_set;
  for (const std::string_view unit : units_of(keyframe)) {
    if (kind_of(unit) == kSequenceSet) sequence_set = unit;
    if (kind_of(unit) == kPictureSet) picture_set = unit;
  }
  if (sequence_set.size() < 4 || picture_set.empty()) return "";
  return box("ftyp", "iso5" + zeros(4) + "iso5iso6mp41") +
         box("moov", movie(sample_entry(sequence_set, picture_set, shape), shape));
}

std::string mp4_fragment(std::string_view picture, bool is_keyframe, uint32_t number,
                         std::chrono::nanoseconds start, std::chrono::nanoseconds end) {
  constexpr uint32_t kOffsetsFromFragment = 0x20000, kWideTime = 1 << 24;
  constexpr uint32_t kWithOffsetDurationSizeAndFlags = 0x701;
  constexpr uint32_t kStandsAlone = 0x2000000, kNeedsOthers = 0x1010000;
  constexpr uint32_t kBytesBeforePicture = 108;

  std::vector<std::string_view> units = units_of(picture);
  std::erase_if(units, [](std::string_view unit) {
    return kind_of(unit) >= kSequenceSet && kind_of(unit) <= kDelimiter;
  });
  size_t size = 0;
  for (const std::string_view unit : units) size += 4 + unit.size();
  const Ticks from = std::chrono::floor<Ticks>(start), until = std::chrono::floor<Ticks>(end);
  const std::string run = u32(1) + u32(kBytesBeforePicture) + u32((until - from).count()) +
                          u32(size) + u32(is_keyframe ? kStandsAlone : kNeedsOthers);
  std::string fragment =
      box("moof", full_box("mfhd", 0, u32(number)) +
                      box("traf", full_box("tfhd", kOffsetsFromFragment, u32(kTrack)) +
                                      full_box("tfdt", kWideTime, big_endian(from.count(), 8)) +
                                      full_box("trun", kWithOffsetDurationSizeAndFlags, run)));
  fragment.reserve(kBytesBeforePicture + size);
  fragment += u32(size + 8) + "mdat";
  for (const std::string_view unit : units) fragment.append(u32(unit.size())).append(unit);
  return fragment;
}

}  // namespace tpu::feed
