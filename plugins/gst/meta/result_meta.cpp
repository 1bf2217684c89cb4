#include "plugins/gst/meta/result_meta.h"

#include "plugins/gst/meta/analytics_meta.h"
#include "plugins/gst/meta/region_meta.h"

namespace tpu::gst {
namespace {

constexpr const char* kMetaName = "TpuResultMeta";

const GstMetaInfo* meta_info = nullptr;
GType report_type = G_TYPE_INVALID;  // a boxed ReportPtr

gpointer share_report(gpointer report) noexcept {
  return new (std::nothrow) ReportPtr(*static_cast<ReportPtr*>(report));
}

void release_report(gpointer report) { delete static_cast<ReportPtr*>(report); }

/// Sets a field to bytes of the report, without copying them.
void set_bytes(GstStructure* fields, const char* name, const ReportPtr& report, ByteView bytes) {
  g_autoptr(GBytes) shared =
      g_bytes_new_with_free_func(bytes.data(), bytes.size(), release_report, new ReportPtr(report));
  gst_structure_set(fields, name, G_TYPE_BYTES, shared, nullptr);
}

void set_tensors(GstStructure* fields, const ReportPtr& report) {
  int count = 0;
  for (const auto& [tensor, bytes] : report->result.tensors) {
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
  const vision::Mask& mask = report->result.mask;
  gst_structure_set(fields, "mask-width", G_TYPE_INT, mask.width, "mask-height", G_TYPE_INT,
                    mask.height, nullptr);
  set_bytes(fields, "mask", report, mask.classes);
}

std::vector<GstCustomMeta*> metas_of(GstBuffer* buffer) {
  std::vector<GstCustomMeta*> metas;
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta_filtered(buffer, &state, meta_info->api))
    metas.push_back(reinterpret_cast<GstCustomMeta*>(meta));
  return metas;
}

const ReportPtr* report_in(const GstStructure* fields) {
  const GValue* value = gst_structure_get_value(fields, "report");
  if (!value || !G_VALUE_HOLDS(value, report_type)) return nullptr;
  return static_cast<const ReportPtr*>(g_value_get_boxed(value));
}

}  // namespace

void register_result_meta() {
  // With no tags, every element that copies metadata keeps it. Its boxes are fractions of the
  // frame, so they hold after scaling.
  static const char* no_tags[] = {nullptr};
  meta_info = gst_meta_register_custom(kMetaName, no_tags, nullptr, nullptr, nullptr);
  report_type = g_boxed_type_register_static("TpuReport", share_report, release_report);
}

void attach(GstBuffer* buffer, const GstVideoInfo& info, const Attachment& attachment) {
  const vision::Result& result = attachment.report->result;
  const int first_region = add_regions(buffer, info, result.objects);
  add_analytics(buffer, info, result);

  GstStructure* fields =
      gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer, kMetaName));
  const GstClockTime pts = result.pts_ns ? *result.pts_ns : GST_CLOCK_TIME_NONE;
  gst_structure_set(fields,                                                   //
                    "source", G_TYPE_STRING, attachment.source.c_str(),       //
                    "sequence", G_TYPE_UINT64, guint64{result.sequence},      //
                    "pts", G_TYPE_UINT64, pts,                                //
                    "fresh", G_TYPE_BOOLEAN, gboolean{attachment.fresh},      //
                    "tracked", G_TYPE_BOOLEAN, gboolean{attachment.tracked},  //
                    "json", G_TYPE_STRING, attachment.report->json.c_str(),   //
                    "first-region", G_TYPE_INT, first_region,                 //
                    "report", report_type, &attachment.report, nullptr);
  if (result.task == vision::Task::kRaw) set_tensors(fields, attachment.report);
  if (result.task == vision::Task::kSegment) set_mask(fields, attachment.report);
}

std::vector<Attachment> attachments_of(GstBuffer* buffer) {
  std::vector<Attachment> attachments;
  for (GstCustomMeta* meta : metas_of(buffer)) {
    const GstStructure* fields = gst_custom_meta_get_structure(meta);
    const ReportPtr* report = report_in(fields);
    const char* source = gst_structure_get_string(fields, "source");
    gboolean fresh = FALSE, tracked = FALSE;
    gst_structure_get_boolean(fields, "fresh", &fresh);
    gst_structure_get_boolean(fields, "tracked", &tracked);
    if (report && source)
      attachments.push_back({source, *report, fresh != FALSE, tracked != FALSE});
  }
  return attachments;
}

void detach_all(GstBuffer* buffer) {
  for (GstCustomMeta* meta : metas_of(buffer)) {
    const GstStructure* fields = gst_custom_meta_get_structure(meta);
    const ReportPtr* report = report_in(fields);
    int first = 0;
    if (report && gst_structure_get_int(fields, "first-region", &first))
      remove_regions(buffer, first, first + static_cast<int>((*report)->result.objects.size()));
    gst_buffer_remove_meta(buffer, &meta->meta);
  }
  remove_analytics(buffer);
}

}  // namespace tpu::gst
