// Pictures in DMA buffers, which an encoder or a display can read with no help from the CPU.
#pragma once

#include "app/drone-feed/base/pipeline.h"

namespace tpu::feed {

/// libcamera gives each plane of one DMA buffer as a memory of its own. The Pi's encoder refuses
/// that, and mapping such a frame may copy it. This gives the same pixels as one memory, which
/// stays mapped from frame to frame. Any other frame is given back as it is.
Frame join_planes(Frame frame);

/// Whether the Pi's encoder would read a frame of this format rightly in place. It is never told
/// the length of a row, and assumes its own.
bool has_importable_rows(const GstVideoInfo& video);
/// Whether the frame is one DMA buffer, with no padding between its rows or planes.
bool is_plain_dma_buffer(const Frame& frame, const GstVideoInfo& video);

/// A new DMA buffer from the kernel's heaps, or none if this user can have none.
Descriptor allocate_from_heap(size_t bytes);

/// DMA buffers of our own, for frames that are in other memory.
class DmaPool {
 public:
  using Allocate = std::function<Descriptor(size_t bytes)>;

  DmaPool(const GstVideoInfo& video, Allocate allocate)
      : video_(video), allocate_(std::move(allocate)) {}

  /// The frame must have the pool's format. Gives nothing if no buffer can be had.
  Owned<GstBuffer> copy(const Frame& frame);

 private:
  GstMemory* find_unused();

  GstVideoInfo video_;
  Allocate allocate_;
  std::vector<Owned<GstMemory>> memories_;
};

}  // namespace tpu::feed
