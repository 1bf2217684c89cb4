#include "plugins/gst/glue/in_place_element.h"

#include "plugins/gst/glue/neighbours.h"
#include "plugins/gst/glue/video.h"
#include "plugins/gst/meta/attachment.h"
#include "plugins/gst/meta/geometry.h"

namespace tpu::gst {
namespace {

constexpr const char* kGreyCaps = GST_VIDEO_CAPS_MAKE("GRAY8");

/// The part of `caps` that lies within `from`, with the formats of `to`.
GstCaps* reformatted(GstCaps* caps, const char* from, const char* to) {
  g_autoptr(GstCaps) before = gst_caps_from_string(from);
  g_autoptr(GstCaps) after = gst_caps_from_string(to);
  GstCaps* part =
      gst_caps_make_writable(gst_caps_intersect_full(caps, before, GST_CAPS_INTERSECT_FIRST));
  gst_caps_set_value(part, "format",
                     gst_structure_get_value(gst_caps_get_structure(after, 0), "format"));
  return part;
}

}  // namespace

GstCaps* InPlaceElement::transform_caps(GstBaseTransform* /*transform*/, GstPadDirection direction,
                                        GstCaps* caps, GstCaps* filter) {
  g_autoptr(GstCaps) unchanged = any_video_caps();
  g_autoptr(GstCaps) other =
      gst_caps_merge(gst_caps_intersect_full(caps, unchanged, GST_CAPS_INTERSECT_FIRST),
                     direction == GST_PAD_SINK ? reformatted(caps, kDeepGreyCaps, kGreyCaps)
                                               : reformatted(caps, kGreyCaps, kDeepGreyCaps));
  return filter ? gst_caps_intersect_full(filter, other, GST_CAPS_INTERSECT_FIRST)
                : gst_caps_ref(other);
}

gboolean InPlaceElement::adopt_caps(GstBaseTransform* transform, GstCaps* input, GstCaps* output) {
  auto& element = element_as<InPlaceElement>(transform);
  GstVideoInfo given;
  if (!gst_video_info_from_caps(&given, input)) return FALSE;
  const bool is_deep = GST_VIDEO_INFO_COMP_DEPTH(&given, 0) > 8;
  element.deep_input_ = is_deep ? std::optional(given) : std::nullopt;
  return set_caps(transform, is_deep ? output : input, output);
}

GstFlowReturn InPlaceElement::transform_in_place(GstBaseTransform* transform, GstBuffer* buffer) {
  auto& element = element_as<InPlaceElement>(transform);
  return element.guarded([&] {
    const std::string doubt = follow_geometry(transform->sinkpad, buffer, element.input());
    if (!doubt.empty()) element.warnings().add_once(doubt);
    element.process(buffer);
  });
}

void InPlaceElement::init_class(GstElementClass* type) {
  Transform::init_class(type);
  add_pad_template(type, GST_PAD_SINK, readable_video_caps());
  add_pad_template(type, GST_PAD_SRC, any_video_caps());
  GstBaseTransformClass* transform = GST_BASE_TRANSFORM_CLASS(type);
  transform->transform_caps = transform_caps;
  transform->set_caps = adopt_caps;
  transform->transform_ip = transform_in_place;
  transform->propose_allocation = propose_allocation;
  transform->prepare_output_buffer = prepare_output_buffer;
}

bool InPlaceElement::upstream_is_live() const {
  return is_live_upstream(GST_BASE_TRANSFORM_SINK_PAD(owner()));
}

void InPlaceElement::warn_if_drawn_on(GstBuffer* buffer, std::string_view harm) {
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta(buffer, &state)) {
    const Attachment* attachment = attachment_in(meta);
    if (!attachment || !attachment->drawn) continue;
    warnings().add_once(concat(attachment->source, " has already drawn on these frames, so ", harm,
                               "; set overlay=false on it, and draw with a tpuoverlay at the end"));
  }
}

// Some sources, such as rawvideoparse, pad their frames without asking.
bool InPlaceElement::must_remove_padding() {
  if (padding_ == Padding::kNotAsked) {
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(GST_BASE_TRANSFORM_SRC_PAD(owner()));
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, FALSE);
    propose_allocation(GST_BASE_TRANSFORM(owner()), nullptr, query);
  }
  return padding_ == Padding::kMisread;
}

gboolean InPlaceElement::propose_allocation(GstBaseTransform* transform, GstQuery* /*decided*/,
                                            GstQuery* query) {
  auto& element = element_as<InPlaceElement>(transform);
  // Downstream need not answer, and the offer of GstVideoMeta stands either way.
  if (!element.deep_input_) gst_pad_peer_query(GST_BASE_TRANSFORM_SRC_PAD(transform), query);
  // Results are fractions of the picture, so it has to come already cropped.
  guint index = 0;
  while (gst_query_find_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, &index))
    gst_query_remove_nth_allocation_meta(query, index);
  const bool offered = gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  if (!offered) gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  element.padding_ = offered ? Padding::kRead : Padding::kMisread;
  return TRUE;
}

GstFlowReturn InPlaceElement::prepare_output_buffer(GstBaseTransform* transform, GstBuffer* input,
                                                    GstBuffer** output) {
  auto& element = element_as<InPlaceElement>(transform);
  if (const auto& deep = element.deep_input_) {
    return element.guarded(
        [&] { *output = copy_stretched(*deep, element.input(), input, element.stretcher_); });
  }
  if (!is_padded(element.input(), input) || !element.must_remove_padding())
    return base_transform_class().prepare_output_buffer(transform, input, output);
  return element.guarded([&] { *output = copy_without_padding(element.input(), input); });
}

}  // namespace tpu::gst
