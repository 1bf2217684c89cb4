#include "app/drone-feed/once/segment_pictures.h"

#include <array>
#include <span>

#include "app/drone-feed/video/plans.h"

namespace tpu::feed {
namespace {

// GStreamer's macros for this make unaligned loads.
int64_t big_endian(std::span<const uint8_t> bytes) {
  int64_t number = 0;
  for (const uint8_t byte : bytes) number = number << 8 | byte;
  return number;
}

using Ticks = std::chrono::duration<int64_t, std::ratio<1, 90000>>;

constexpr size_t kPacketBytes = 188, kLargestPicture = 32 << 20;
constexpr uint8_t kSync = 0x47;
constexpr int64_t kTickRange = int64_t{1} << 33;
/// The muxer adds this to each frame's time.
constexpr std::chrono::hours kMuxerOffset(1);
/// A first picture that is later than this was stamped by another program.
constexpr std::chrono::minutes kLongestLostOpening(1);

struct PictureHead {
  int64_t ticks;
  size_t size;
};

/// Of a PES packet, if it is of video and has a time.
std::optional<PictureHead> picture_head(std::span<const uint8_t> pes) {
  constexpr size_t kFixedPart = 9, kTimeBytes = 5;
  if (pes.size() < kFixedPart + kTimeBytes || big_endian(pes.first(4)) >> 4 != 0x1e ||
      !(pes[7] & 0x80) || kFixedPart + pes[8] > pes.size()) {
    return std::nullopt;
  }
  return PictureHead{int64_t{pes[9] >> 1 & 7} << 30 | big_endian(pes.subspan(10, 2)) >> 1 << 15 |
                         big_endian(pes.subspan(12, 2)) >> 1,
                     kFixedPart + pes[8]};
}

/// The clock wraps after 26 hours.
Ticks ticks_between(int64_t from, int64_t to) { return Ticks((to - from) & (kTickRange - 1)); }

}  // namespace

SegmentPictures::SegmentPictures(const std::filesystem::path& path,
                                 std::optional<Nanoseconds> first_frame)
    : file_(path, std::ios::binary) {
  if (first_frame) first_ticks_ = floor<Ticks>(*first_frame + kMuxerOffset).count() - 1;
}

Chain SegmentPictures::chain() {
  Chain chain = {inlet("segment", false), {"h264parse"}, {"decodebin"}};
  finish_source(chain, "");
  return chain;
}

void SegmentPictures::feed(GstElement* appsrc) {
  const auto on_need = +[](GstElement* source, guint /*bytes*/, gpointer self) {
    Loop::main().guard([&] { static_cast<SegmentPictures*>(self)->push_next(source); });
  };
  g_signal_connect(appsrc, "need-data", G_CALLBACK(on_need), this);
}

auto SegmentPictures::next() -> std::optional<Picture> {
  std::array<uint8_t, kPacketBytes> packet;
  while (file_.read(reinterpret_cast<char*>(packet.data()), packet.size())) {
    const size_t start = 4 + (packet[3] & 0x20 ? 1 + packet[4] : 0);
    if (packet[0] != kSync || start > packet.size() ||
        (partial_ && partial_->bytes.size() > kLargestPicture)) {
      is_damaged_ = true;
      partial_.reset();
      continue;
    }
    const int stream = big_endian(std::span(packet).subspan(1, 2)) & 0x1fff;
    if (stream != stream_.value_or(stream)) continue;
    const auto payload = std::span<const uint8_t>(packet).subspan(start);
    if (const auto head = packet[1] & 0x40 ? picture_head(payload) : std::nullopt) {
      stream_ = stream;
      const auto bytes = payload.subspan(head->size);
      auto whole = std::exchange(partial_, Picture{head->ticks, {bytes.begin(), bytes.end()}});
      if (whole) return whole;
    } else if (partial_) {
      partial_->bytes.insert(partial_->bytes.end(), payload.begin(), payload.end());
    }
  }
  if (file_.gcount() > 0 || !file_.eof()) {
    is_damaged_ = true;
    partial_.reset();
  }
  return std::exchange(partial_, std::nullopt);
}

void SegmentPictures::push_next(GstElement* appsrc) {
  const std::optional<Picture> picture = next();
  if (!picture) {
    gst_app_src_end_of_stream(GST_APP_SRC(appsrc));
    return;
  }
  if (!std::exchange(has_begun_, true) &&
      (!first_ticks_ || ticks_between(*first_ticks_, picture->ticks) > kLongestLostOpening)) {
    first_ticks_ = picture->ticks;
  }
  Frame frame{
      Owned<GstBuffer>(gst_buffer_new_memdup(picture->bytes.data(), picture->bytes.size())),
      Owned<GstCaps>(gst_caps_from_string("video/x-h264,stream-format=byte-stream,alignment=au"))};
  frame.set_time(floor<Nanoseconds>(ticks_between(*first_ticks_, picture->ticks)));
  push_frame(appsrc, std::move(frame));
}

}  // namespace tpu::feed
