#include "app/drone-feed/video/dma_frames.h"

#include <fcntl.h>
#include <gst/allocators/gstdmabuf.h>
#include <linux/dma-heap.h>
#include <sys/ioctl.h>

#include "plugins/gst/meta/plane_layout.h"
#include "plugins/gst/meta/scan_meta.h"

namespace tpu::feed {
namespace {

/// The memory has a descriptor of its own, and is mapped once for its whole life.
Owned<GstMemory> wrap_dma_buffer(int descriptor, size_t bytes) {
  const Owned<GstAllocator> allocator(gst_dmabuf_allocator_new());
  const int own = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (own < 0) return nullptr;
  Owned<GstMemory> memory(gst_dmabuf_allocator_alloc_with_flags(allocator.get(), own, bytes,
                                                                GST_FD_MEMORY_FLAG_KEEP_MAPPED));
  // The first mapping decides what the later ones may do.
  GstMapInfo mapping;
  if (!gst_memory_map(memory.get(), &mapping, GST_MAP_READWRITE)) return nullptr;
  gst_memory_unmap(memory.get(), &mapping);
  return memory;
}

bool is_split_dma_buffer(GstBuffer* buffer) {
  const guint count = gst_buffer_n_memory(buffer);
  if (count < 2) return false;
  GstMemory* first = gst_buffer_peek_memory(buffer, 0);
  size_t end = 0;
  for (guint i = 0; i < count; ++i) {
    GstMemory* plane = gst_buffer_peek_memory(buffer, i);
    if (!gst_is_dmabuf_memory(plane) || plane->offset != end ||
        gst_dmabuf_memory_get_fd(plane) != gst_dmabuf_memory_get_fd(first)) {
      return false;
    }
    end += plane->size;
  }
  return true;
}

/// A camera uses its few memories again and again, so the first keeps the one that spans them all.
GstMemory* spanning_memory(GstBuffer* split) {
  static const GQuark key = g_quark_from_static_string("tpu-spanning-memory");
  GstMemory* first = gst_buffer_peek_memory(split, 0);
  gpointer whole = gst_mini_object_get_qdata(&first->mini_object, key);
  if (!whole) {
    whole = wrap_dma_buffer(gst_dmabuf_memory_get_fd(first), gst_buffer_get_size(split)).release();
    if (!whole) return nullptr;
    gst_mini_object_set_qdata(&first->mini_object, key, whole,
                              [](gpointer held) { Release()(static_cast<GstMemory*>(held)); });
  }
  return static_cast<GstMemory*>(whole);
}

Owned<GstBuffer> buffer_of(GstMemory* memory) {
  Owned<GstBuffer> buffer(gst_buffer_new());
  gst_buffer_append_memory(buffer.get(), gst_memory_ref(memory));
  return buffer;
}

}  // namespace

Frame join_planes(Frame frame) {
  GstBuffer* split = frame.buffer.get();
  GstMemory* whole = is_split_dma_buffer(split) ? spanning_memory(split) : nullptr;
  if (!whole) return frame;
  Owned<GstBuffer> joined = buffer_of(whole);
  gst_buffer_copy_into(joined.get(), split, GST_BUFFER_COPY_METADATA, 0, -1);
  gst::drop_scan(split);
  gst::describe_planes(joined.get(), split, frame.info());
  // The camera must not get its buffer back while the picture is in use.
  gst_buffer_add_parent_buffer_meta(joined.get(), split);
  frame.buffer = std::move(joined);
  return frame;
}

bool has_importable_rows(const GstVideoInfo& video) {
  const int alignment = GST_VIDEO_INFO_N_PLANES(&video) == 2 ? 32 : 64;
  return video.stride[0] % alignment == 0 && video.width % 2 == 0 && video.height % 2 == 0;
}

bool is_plain_dma_buffer(const Frame& frame, const GstVideoInfo& video) {
  GstBuffer* buffer = frame.buffer.get();
  if (gst_buffer_n_memory(buffer) != 1) return false;
  const GstVideoMeta* layout = gst_buffer_get_video_meta(buffer);
  for (guint i = 0; layout && i < layout->n_planes; ++i) {
    if (layout->stride[i] != video.stride[i] || layout->offset[i] != video.offset[i]) return false;
  }
  return gst_is_dmabuf_memory(gst_buffer_peek_memory(buffer, 0));
}

Descriptor allocate_from_heap(size_t bytes) {
  // A Pi's encoder needs memory in one piece, which the first of these has.
  for (const char* path : {"/dev/dma_heap/linux,cma", "/dev/dma_heap/system"}) {
    const Descriptor heap(open(path, O_RDONLY | O_CLOEXEC));
    dma_heap_allocation_data request{.len = bytes, .fd_flags = O_RDWR | O_CLOEXEC};
    if (heap && ioctl(heap.get(), DMA_HEAP_IOCTL_ALLOC, &request) == 0) {
      return Descriptor(static_cast<int>(request.fd));
    }
  }
  return Descriptor();
}

GstMemory* DmaPool::find_unused() {
  for (const Owned<GstMemory>& memory : memories_) {
    if (GST_MINI_OBJECT_REFCOUNT_VALUE(memory.get()) == 1) return memory.get();
  }
  const Descriptor fresh = allocate_(video_.size);
  Owned<GstMemory> memory = fresh ? wrap_dma_buffer(fresh.get(), video_.size) : nullptr;
  return memory ? memories_.emplace_back(std::move(memory)).get() : nullptr;
}

Owned<GstBuffer> DmaPool::copy(const Frame& frame) {
  GstMemory* memory = find_unused();
  if (!memory) return nullptr;
  Owned<GstBuffer> buffer = buffer_of(memory);
  gst_buffer_copy_into(buffer.get(), frame.buffer.get(), GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  GstVideoFrame from, to;
  if (!gst_video_frame_map(&from, &video_, frame.buffer.get(), GST_MAP_READ)) return nullptr;
  const bool mapped = gst_video_frame_map(&to, &video_, buffer.get(), GST_MAP_WRITE);
  if (mapped) {
    gst_video_frame_copy(&to, &from);
    gst_video_frame_unmap(&to);
  }
  gst_video_frame_unmap(&from);
  return mapped ? std::move(buffer) : nullptr;
}

}  // namespace tpu::feed
