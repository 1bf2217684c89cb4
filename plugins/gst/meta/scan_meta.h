// What helps tpuinfer to search a frame. A program that has loaded the plugin can use this too.
#pragma once

#include <gst/gst.h>

#include <cstring>

#include "plugins/vision/regions/cells.h"

namespace tpu::gst {

inline constexpr const char* kScanMetaName = "TpuScanMeta";

/// Null if the buffer has no such meta or field.
inline void* scan_field(GstBuffer* buffer, const char* name) {
  GstCustomMeta* meta = gst_buffer_get_custom_meta(buffer, kScanMetaName);
  const GValue* value =
      meta ? gst_structure_get_value(gst_custom_meta_get_structure(meta), name) : nullptr;
  return value ? g_value_get_boxed(value) : nullptr;
}

/// The buffer must be writable.
inline void set_scan_field(GstBuffer* buffer, const char* name, GType type, void* boxed) {
  GstCustomMeta* meta = gst_buffer_get_custom_meta(buffer, kScanMetaName);
  if (!meta) meta = gst_buffer_add_custom_meta(buffer, kScanMetaName);
  gst_structure_set(gst_custom_meta_get_structure(meta), name, type, boxed, nullptr);
}

/// The same view with more pixels, or null. The buffer owns it.
inline GstSample* scan_of(GstBuffer* buffer) {
  return static_cast<GstSample*>(scan_field(buffer, "scan"));
}

inline void set_scan(GstBuffer* buffer, GstSample* scan) {
  set_scan_field(buffer, "scan", GST_TYPE_SAMPLE, scan);
}

/// The cells that are not worth a tile.
inline vision::Cells skipped_of(GstBuffer* buffer) {
  vision::Cells cells;
  auto* bytes = static_cast<GBytes*>(scan_field(buffer, "skipped"));
  if (bytes && g_bytes_get_size(bytes) == sizeof cells.rows)
    std::memcpy(cells.rows.data(), g_bytes_get_data(bytes, nullptr), sizeof cells.rows);
  return cells;
}

inline void set_skipped(GstBuffer* buffer, const vision::Cells& cells) {
  g_autoptr(GBytes) bytes = g_bytes_new(cells.rows.data(), sizeof cells.rows);
  set_scan_field(buffer, "skipped", G_TYPE_BYTES, bytes);
}

/// Gives the camera its large buffer back. libcamerasrc spins while it has only the small one.
inline void drop_scan(GstBuffer* buffer) {
  if (GstCustomMeta* meta = gst_buffer_get_custom_meta(buffer, kScanMetaName))
    gst_buffer_remove_meta(buffer, &meta->meta);
}

}  // namespace tpu::gst
