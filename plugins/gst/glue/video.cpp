#include "plugins/gst/glue/video.h"

#include <algorithm>
#include <array>
#include <utility>

#include "tpuinfer/error.h"

namespace tpu::gst {
namespace {

using enum vision::PixelFormat;

/// Keeps multiples of it, for any `inference-interval`, within a clock's range.
constexpr std::chrono::hours kLongestPeriod{1};

/// In the order that upstream is asked to prefer.
constexpr std::pair<GstVideoFormat, vision::PixelFormat> kFormats[] = {
    {GST_VIDEO_FORMAT_I420, kI420},  {GST_VIDEO_FORMAT_NV12, kNv12}, {GST_VIDEO_FORMAT_YV12, kYv12},
    {GST_VIDEO_FORMAT_NV21, kNv21},  {GST_VIDEO_FORMAT_YUY2, kYuy2}, {GST_VIDEO_FORMAT_UYVY, kUyvy},
    {GST_VIDEO_FORMAT_Y42B, kY42b},  {GST_VIDEO_FORMAT_Y444, kY444}, {GST_VIDEO_FORMAT_RGB, kRgb},
    {GST_VIDEO_FORMAT_BGR, kBgr},    {GST_VIDEO_FORMAT_RGBx, kRgbx}, {GST_VIDEO_FORMAT_RGBA, kRgbx},
    {GST_VIDEO_FORMAT_BGRx, kBgrx},  {GST_VIDEO_FORMAT_BGRA, kBgrx}, {GST_VIDEO_FORMAT_xRGB, kXrgb},
    {GST_VIDEO_FORMAT_ARGB, kXrgb},  {GST_VIDEO_FORMAT_xBGR, kXbgr}, {GST_VIDEO_FORMAT_ABGR, kXbgr},
    {GST_VIDEO_FORMAT_GRAY8, kGray8}};

/// Any other counts as BT.601.
constexpr std::pair<GstVideoColorMatrix, vision::ColorMatrix> kMatrices[] = {
    {GST_VIDEO_COLOR_MATRIX_BT709, vision::ColorMatrix::kBt709},
    {GST_VIDEO_COLOR_MATRIX_BT2020, vision::ColorMatrix::kBt2020},
    {GST_VIDEO_COLOR_MATRIX_SMPTE240M, vision::ColorMatrix::kSmpte240m},
    {GST_VIDEO_COLOR_MATRIX_FCC, vision::ColorMatrix::kFcc}};

/// GStreamer checks the size of a buffer only when it has no GstVideoMeta.
bool holds_frame(const GstVideoInfo& info, GstBuffer* buffer) {
  const gsize size = gst_buffer_get_size(buffer);
  const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
  if (!meta) return size >= info.size;
  if (meta->format != GST_VIDEO_INFO_FORMAT(&info) || std::cmp_less(meta->width, info.width) ||
      std::cmp_less(meta->height, info.height))
    return false;
  for (guint component = 0; component < GST_VIDEO_INFO_N_COMPONENTS(&info); ++component) {
    const guint plane = GST_VIDEO_INFO_COMP_PLANE(&info, component);
    const int64_t first = meta->offset[plane] + GST_VIDEO_INFO_COMP_POFFSET(&info, component);
    const int64_t down =
        int64_t{meta->stride[plane]} * (GST_VIDEO_INFO_COMP_HEIGHT(&info, component) - 1);
    const int64_t across = int64_t{GST_VIDEO_INFO_COMP_PSTRIDE(&info, component)} *
                               (GST_VIDEO_INFO_COMP_WIDTH(&info, component) - 1) +
                           (GST_VIDEO_INFO_COMP_DEPTH(&info, component) - 1) / 8;
    if (first + down < 0 ||
        std::cmp_greater_equal(first + std::max<int64_t>(down, 0) + across, size))
      return false;
  }
  return true;
}

/// GStreamer maps a camera's DMA buffer afresh for each use, which takes the Zero's kernel nearly
/// 0.2 million instructions at 640x480. It counts uses, so one that lasts as long as the memory
/// spares all the others. That one bypasses gst_memory_map(), whose lock would forbid sharing.
void keep_mapped(GstMemory* memory) {
  static const GQuark kKept = g_quark_from_string("tpuinfer-kept-mapped");
  if (memory->parent) memory = memory->parent;
  GstMiniObject* object = GST_MINI_OBJECT(memory);
  if (!gst_memory_is_type(memory, "dmabuf") || !memory->allocator->mem_map ||
      gst_mini_object_get_qdata(object, kKept) ||
      !memory->allocator->mem_map(memory, memory->maxsize, GST_MAP_READWRITE))
    return;
  gst_mini_object_set_qdata(object, kKept, memory, [](gpointer kept) {
    static_cast<GstMemory*>(kept)->allocator->mem_unmap(static_cast<GstMemory*>(kept));
  });
}

/// A new buffer with the same metadata, and room for a frame of `info`.
GstBuffer* with_new_memory(const GstVideoInfo& info, GstBuffer* buffer) {
  GstBuffer* copy = gst_buffer_copy(buffer);
  while (GstVideoMeta* meta = gst_buffer_get_video_meta(copy))
    gst_buffer_remove_meta(copy, &meta->meta);
  gst_buffer_replace_all_memory(copy, gst_allocator_alloc(nullptr, info.size, nullptr));
  // At such sizes even the usual layout rounds up, and the spare bytes would hold stale memory.
  if (info.width % 8 != 0 || info.height % 2 != 0) gst_buffer_memset(copy, 0, 0, info.size);
  return copy;
}

}  // namespace

GstCaps* any_video_caps() {
  std::array<GstVideoFormat, std::size(kFormats)> formats{};
  for (size_t i = 0; i < formats.size(); ++i) formats[i] = kFormats[i].first;
  return gst_video_make_raw_caps(formats.data(), formats.size());
}

GstCaps* readable_video_caps() {
  return gst_caps_merge(any_video_caps(), gst_caps_from_string(kDeepGreyCaps));
}

vision::FrameFormat frame_format(const GstVideoInfo& info) {
  vision::FrameFormat format{.width = info.width, .height = info.height};
  for (const auto& [theirs, ours] : kFormats)
    if (theirs == GST_VIDEO_INFO_FORMAT(&info)) format.pixels = ours;
  for (const auto& [theirs, ours] : kMatrices)
    if (theirs == info.colorimetry.matrix) format.matrix = ours;
  format.full_range = info.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
  return format;
}

std::chrono::nanoseconds frame_period(const GstVideoInfo& info) {
  if (info.fps_n <= 0) return {};
  const std::chrono::nanoseconds period(GST_SECOND * info.fps_d / info.fps_n);
  return std::min<std::chrono::nanoseconds>(period, kLongestPeriod);
}

std::optional<int64_t> pts_of(const GstBuffer* buffer) {
  if (!GST_BUFFER_PTS_IS_VALID(buffer)) return std::nullopt;
  return static_cast<int64_t>(GST_BUFFER_PTS(buffer));
}

MappedFrame::MappedFrame(const GstVideoInfo& info, GstBuffer* buffer, GstMapFlags access)
    : frame_{frame_format(info)} {
  for (guint i = 0; i < gst_buffer_n_memory(buffer); ++i)
    keep_mapped(gst_buffer_peek_memory(buffer, i));
  // A further reference would make the buffer read-only.
  const auto flags = static_cast<GstMapFlags>(int{access} | GST_VIDEO_FRAME_MAP_FLAG_NO_REF);
  if (!holds_frame(info, buffer) || !gst_video_frame_map(&mapping_, &info, buffer, flags))
    fail(ErrorCode::kInvalidArgument, "cannot use a buffer of ", gst_buffer_get_size(buffer),
         " bytes as a ", info.width, "x", info.height, " ", GST_VIDEO_INFO_NAME(&info),
         " frame. Check that the caps describe what the source sends.");
  for (guint plane = 0; plane < GST_VIDEO_FRAME_N_PLANES(&mapping_); ++plane) {
    frame_.planes[plane] = static_cast<uint8_t*>(GST_VIDEO_FRAME_PLANE_DATA(&mapping_, plane));
    frame_.strides[plane] = GST_VIDEO_FRAME_PLANE_STRIDE(&mapping_, plane);
  }
}

bool is_padded(const GstVideoInfo& info, GstBuffer* buffer) {
  const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
  if (!meta) return false;
  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(&info); ++plane)
    if (meta->stride[plane] != info.stride[plane] || meta->offset[plane] != info.offset[plane])
      return true;
  return gst_buffer_get_size(buffer) != info.size;
}

GstBuffer* copy_without_padding(const GstVideoInfo& info, GstBuffer* buffer) {
  g_autoptr(GstBuffer) copy = with_new_memory(info, buffer);
  MappedFrame from(info, buffer, GST_MAP_READ);
  MappedFrame to(info, copy, GST_MAP_WRITE);
  gst_video_frame_copy(to.mapping(), from.mapping());
  return std::exchange(copy, nullptr);
}

GstBuffer* copy_stretched(const GstVideoInfo& deep, const GstVideoInfo& grey, GstBuffer* buffer,
                          vision::Stretcher& stretcher) {
  g_autoptr(GstBuffer) copy = with_new_memory(grey, buffer);
  const MappedFrame from(deep, buffer, GST_MAP_READ), to(grey, copy, GST_MAP_WRITE);
  stretcher.convert({from.frame().planes[0], from.frame().strides[0], deep.width, deep.height,
                     GST_VIDEO_INFO_FORMAT(&deep) == GST_VIDEO_FORMAT_GRAY16_BE},
                    to.frame().planes[0], to.frame().strides[0]);
  return std::exchange(copy, nullptr);
}

}  // namespace tpu::gst
