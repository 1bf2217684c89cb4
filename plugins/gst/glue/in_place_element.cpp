#include "plugins/gst/glue/in_place_element.h"

#include "plugins/gst/glue/video.h"

namespace tpu::gst {
namespace {

GstFlowReturn transform_in_place(GstBaseTransform* transform, GstBuffer* buffer) {
  auto& element = element_as<InPlaceElement>(transform);
  return element.guarded([&] { element.process(buffer); });
}

}  // namespace

void InPlaceElement::init_class(GstElementClass* type) {
  Transform::init_class(type);
  add_pad_template(type, GST_PAD_SINK, any_video_caps());
  add_pad_template(type, GST_PAD_SRC, any_video_caps());
  GstBaseTransformClass* transform = GST_BASE_TRANSFORM_CLASS(type);
  transform->transform_ip = transform_in_place;
  transform->propose_allocation = propose_allocation;
  transform->prepare_output_buffer = prepare_output_buffer;
}

bool InPlaceElement::upstream_is_live() const {
  g_autoptr(GstQuery) query = gst_query_new_latency();
  if (!gst_pad_peer_query(GST_BASE_TRANSFORM_SINK_PAD(owner()), query)) {
    // A camera with no fixed rate gives no answer, but only a live source skips prerolling.
    GstState state = GST_STATE_NULL;
    gst_element_get_state(owner(), &state, nullptr, 0);
    return state == GST_STATE_PLAYING;
  }
  gboolean live = FALSE;
  gst_query_parse_latency(query, &live, nullptr, nullptr);
  return live;
}

gboolean InPlaceElement::propose_allocation(GstBaseTransform* transform, GstQuery* /*decided*/,
                                            GstQuery* query) {
  // Downstream need not answer, and the offer of GstVideoMeta stands either way.
  gst_pad_peer_query(GST_BASE_TRANSFORM_SRC_PAD(transform), query);
  // Results are fractions of the picture, so it has to come already cropped.
  guint index = 0;
  while (gst_query_find_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, &index))
    gst_query_remove_nth_allocation_meta(query, index);
  const bool offered = gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  if (!offered) gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  element_as<InPlaceElement>(transform).must_remove_padding_ = !offered;
  return TRUE;
}

GstFlowReturn InPlaceElement::prepare_output_buffer(GstBaseTransform* transform, GstBuffer* input,
                                                    GstBuffer** output) {
  auto& element = element_as<InPlaceElement>(transform);
  if (!element.must_remove_padding_ || !is_padded(element.input(), input))
    return base_transform_class().prepare_output_buffer(transform, input, output);
  return element.guarded([&] { *output = copy_without_padding(element.input(), input); });
}

}  // namespace tpu::gst
