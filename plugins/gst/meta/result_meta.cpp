#include "plugins/gst/meta/result_meta.h"

#ifdef TPUINFER_ANALYTICS_META
#define GST_USE_UNSTABLE_API
#include <gst/analytics/analytics.h>
#endif

#include "plugins/gst/meta/region_meta.h"
#include "plugins/gst/meta/scan_meta.h"

namespace tpu::gst {
namespace {

using vision::ReportPtr;

GType attachment_type = G_TYPE_INVALID;

gpointer copy_attachment(gpointer attachment) {
  return new Attachment(*static_cast<Attachment*>(attachment));
}

template <class T>
void release(gpointer boxed) {
  delete static_cast<T*>(boxed);
}

/// Sets a field to bytes of the report, without copying them.
void set_bytes(GstStructure* fields, const char* name, const ReportPtr& report, ByteView bytes) {
  g_autoptr(GBytes) shared = g_bytes_new_with_free_func(bytes.data(), bytes.size(),
                                                        release<ReportPtr>, new ReportPtr(report));
  gst_structure_set(fields, name, G_TYPE_BYTES, shared, nullptr);
}

void set_tensors(GstStructure* fields, const ReportPtr& report) {
  int count = 0;
  for (const auto& [tensor, bytes] : report->tensors) {
    g_autofree char* name = g_utf8_make_valid(tensor.name.c_str(), -1);
    g_autoptr(GstStructure) entry =
        gst_structure_new("tensor",                                                            //
                          "name", G_TYPE_STRING, name,                                         //
                          "type", G_TYPE_STRING, std::string(to_string(tensor.type)).c_str(),  //
                          "shape", G_TYPE_STRING, to_string(tensor.shape).c_str(),             //
                          "scale", G_TYPE_DOUBLE, double{tensor.scale()},                      //
                          "zero-point", G_TYPE_INT, tensor.zero_point(), nullptr);
    set_bytes(entry, "data", report, bytes);
    gst_structure_set(fields, ("tensor-" + std::to_string(count++)).c_str(), GST_TYPE_STRUCTURE,
                      entry, nullptr);
  }
  gst_structure_set(fields, "tensors", G_TYPE_INT, count, nullptr);
}

void set_mask(GstStructure* fields, const ReportPtr& report) {
  const vision::Mask& mask = report->mask;
  gst_structure_set(fields, "mask-width", G_TYPE_INT, mask.width, "mask-height", G_TYPE_INT,
                    mask.height, nullptr);
  set_bytes(fields, "mask", report, mask.classes);
}

/// Python can reach only a buffer's first meta of a kind, so that one repeats the rest.
void add_other(GstStructure* first, const GstStructure* other) {
  int count = 0;
  gst_structure_get_int(first, "others", &count);
  gst_structure_set(first, ("other-" + std::to_string(count)).c_str(), GST_TYPE_STRUCTURE, other,
                    "others", G_TYPE_INT, count + 1, nullptr);
}

#ifdef TPUINFER_ANALYTICS_META

void add_object(GstAnalyticsRelationMeta* meta, const GstVideoInfo& info,
                const vision::Object& object) {
  const GstVideoRectangle area = pixels_of(object.box, info);
  GstAnalyticsODMtd detection;
  if (!gst_analytics_relation_meta_add_od_mtd(meta, g_quark_from_string(object.label.c_str()),
                                              area.x, area.y, area.w, area.h, object.score,
                                              &detection))
    return;
  GstAnalyticsTrackingMtd tracking;
  if (object.track && gst_analytics_relation_meta_add_tracking_mtd(meta, *object.track,
                                                                   GST_CLOCK_TIME_NONE, &tracking))
    gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, detection.id,
                                             tracking.id);
}

void add_classes(GstAnalyticsRelationMeta* meta, const std::vector<vision::ClassScore>& classes) {
  std::vector<gfloat> scores;
  std::vector<GQuark> labels;
  for (const vision::ClassScore& entry : classes) {
    scores.push_back(entry.score);
    labels.push_back(g_quark_from_string(entry.label.c_str()));
  }
  GstAnalyticsClsMtd added;
  gst_analytics_relation_meta_add_cls_mtd(meta, classes.size(), scores.data(), labels.data(),
                                          &added);
}

void add_analytics(GstBuffer* buffer, const GstVideoInfo& info, const vision::Result& result) {
  if (result.objects.empty() && result.classes.empty()) return;
  GstAnalyticsRelationMeta* meta = gst_buffer_get_analytics_relation_meta(buffer);
  if (!meta) meta = gst_buffer_add_analytics_relation_meta(buffer);
  for (const vision::Object& object : result.objects) add_object(meta, info, object);
  if (!result.classes.empty()) add_classes(meta, result.classes);
}

/// GStreamer cannot take out single entries, so this removes them all.
void remove_analytics(GstBuffer* buffer) {
  if (GstMeta* meta = gst_buffer_get_meta(buffer, GST_ANALYTICS_RELATION_META_API_TYPE))
    gst_buffer_remove_meta(buffer, meta);
}

#else  // GStreamer 1.24 brought GstAnalyticsRelationMeta

void add_analytics(GstBuffer*, const GstVideoInfo&, const vision::Result&) {}
void remove_analytics(GstBuffer*) {}

#endif

}  // namespace

void register_result_meta() {
  // With no tags, every element that copies metadata keeps it. Its boxes are fractions of the
  // frame, so they hold after scaling.
  static const char* no_tags[] = {nullptr};
  gst_meta_register_custom(kResultMetaName, no_tags, nullptr, nullptr, nullptr);
  // With this one, an element that makes a new picture leaves the other stream's buffer behind.
  static const char* holds_memory[] = {"memory-reference", nullptr};
  gst_meta_register_custom(kScanMetaName, holds_memory, nullptr, nullptr, nullptr);
  attachment_type =
      g_boxed_type_register_static(kAttachmentTypeName, copy_attachment, release<Attachment>);
}

void attach(GstBuffer* buffer, const GstVideoInfo& info, const Attachment& attachment) {
  const vision::Result& result = *attachment.report;
  const int first_region = attachment.with_regions ? add_regions(buffer, info, result.objects) : -1;
  if (attachment.with_regions) add_analytics(buffer, info, result);

  GstCustomMeta* first = gst_buffer_get_custom_meta(buffer, kResultMetaName);
  GstStructure* fields =
      gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer, kResultMetaName));
  const GstClockTime pts = result.pts_ns ? *result.pts_ns : GST_CLOCK_TIME_NONE;
  gst_structure_set(fields,                                                   //
                    "source", G_TYPE_STRING, attachment.source.c_str(),       //
                    "sequence", G_TYPE_UINT64, guint64{result.sequence},      //
                    "pts", G_TYPE_UINT64, pts,                                //
                    "fresh", G_TYPE_BOOLEAN, gboolean{attachment.fresh},      //
                    "tracked", G_TYPE_BOOLEAN, gboolean{attachment.tracked},  //
                    "first-region", G_TYPE_INT, first_region,                 //
                    "others", G_TYPE_INT, 0,                                  //
                    "report", attachment_type, &attachment, nullptr);
  if (attachment.with_json)
    gst_structure_set(fields, "json", G_TYPE_STRING, attachment.report->json().c_str(), nullptr);
  if (result.task == vision::Task::kRaw) set_tensors(fields, attachment.report);
  if (result.task == vision::Task::kSegment) set_mask(fields, attachment.report);
  if (first) add_other(gst_custom_meta_get_structure(first), fields);
}

void detach_all(GstBuffer* buffer) {
  while (GstCustomMeta* meta = gst_buffer_get_custom_meta(buffer, kResultMetaName)) {
    const Attachment* attachment = attachment_in(&meta->meta);
    int first = 0;
    if (attachment && attachment->with_regions &&
        gst_structure_get_int(gst_custom_meta_get_structure(meta), "first-region", &first))
      remove_regions(buffer, first, first + static_cast<int>(attachment->report->objects.size()));
    if (!gst_buffer_remove_meta(buffer, &meta->meta)) break;
  }
  remove_analytics(buffer);
}

}  // namespace tpu::gst
