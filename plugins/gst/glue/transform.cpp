#include "plugins/gst/glue/transform.h"

namespace tpu::gst {
namespace {

gboolean stop_transform(GstBaseTransform* transform) {
  auto& element = element_as<Transform>(transform);
  element.guarded([&] { element.stop(); });
  element.warnings().forget();
  return TRUE;
}

gboolean start_transform(GstBaseTransform* transform) {
  auto& element = element_as<Transform>(transform);
  if (element.guarded([&] { element.start(); }) == GST_FLOW_OK) return TRUE;
  stop_transform(transform);
  return FALSE;
}

gboolean sink_event(GstBaseTransform* transform, GstEvent* event) {
  auto& element = element_as<Transform>(transform);
  const GstEventType type = GST_EVENT_TYPE(event);
  if (type == GST_EVENT_FLUSH_START) element.interrupt();
  if (type == GST_EVENT_FLUSH_STOP) element.guarded([&] { element.reset(); });
  if (type == GST_EVENT_EOS) element.guarded([&] { element.drain(); });
  return base_transform_class().sink_event(transform, event);
}

GstStateChangeReturn change_state(GstElement* element, GstStateChange change) {
  // The base class is about to wait for the streaming thread.
  if (change == GST_STATE_CHANGE_PAUSED_TO_READY) element_as<Transform>(element).interrupt();
  return base_transform_class().parent_class.change_state(element, change);
}

}  // namespace

void Transform::init_class(GstElementClass* type) {
  type->change_state = change_state;
  GstBaseTransformClass* transform = GST_BASE_TRANSFORM_CLASS(type);
  transform->start = start_transform;
  transform->stop = stop_transform;
  transform->set_caps = set_caps;
  transform->sink_event = sink_event;
}

gboolean Transform::set_caps(GstBaseTransform* transform, GstCaps* input, GstCaps* output) {
  auto& element = element_as<Transform>(transform);
  return gst_video_info_from_caps(&element.input_, input) &&
         gst_video_info_from_caps(&element.output_, output);
}

GstBaseTransformClass& base_transform_class() {
  return *static_cast<GstBaseTransformClass*>(g_type_class_peek(GST_TYPE_BASE_TRANSFORM));
}

}  // namespace tpu::gst
