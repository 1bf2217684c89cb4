#include "plugins/gst/meta/analytics_meta.h"

#ifdef TPUINFER_ANALYTICS_META

#define GST_USE_UNSTABLE_API
#include <gst/analytics/analytics.h>

#include "plugins/gst/meta/region_meta.h"

namespace tpu::gst {
namespace {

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

}  // namespace

void add_analytics(GstBuffer* buffer, const GstVideoInfo& info, const vision::Result& result) {
  if (result.objects.empty() && result.classes.empty()) return;
  GstAnalyticsRelationMeta* meta = gst_buffer_get_analytics_relation_meta(buffer);
  if (!meta) meta = gst_buffer_add_analytics_relation_meta(buffer);
  for (const vision::Object& object : result.objects) add_object(meta, info, object);
  if (!result.classes.empty()) add_classes(meta, result.classes);
}

void remove_analytics(GstBuffer* buffer) {
  if (GstMeta* meta = gst_buffer_get_meta(buffer, GST_ANALYTICS_RELATION_META_API_TYPE))
    gst_buffer_remove_meta(buffer, meta);
}

}  // namespace tpu::gst

#else

namespace tpu::gst {

void add_analytics(GstBuffer*, const GstVideoInfo&, const vision::Result&) {}
void remove_analytics(GstBuffer*) {}

}  // namespace tpu::gst

#endif
