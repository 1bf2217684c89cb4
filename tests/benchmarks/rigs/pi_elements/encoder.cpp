// It gives the H.264 pictures /data/key.h264 and delta.h264, padded to the bit rate that is asked.

#include <array>

#include "app/drone-feed/base/owned.h"
#include "tests/benchmarks/rigs/pi_elements/elements.h"

namespace tpu::rig {
namespace {

using feed::Owned;

struct Encoder {
  GstElement element;
  GstPad* output;
  int bits_a_second, keyframe_period, frames;
  std::array<GstBuffer*, 2> pictures;  // a keyframe, and any other
};

void set_controls(GObject* object, guint /*id*/, const GValue* value, GParamSpec* /*spec*/) {
  if (!GST_VALUE_HOLDS_STRUCTURE(value)) return;
  auto& self = *reinterpret_cast<Encoder*>(object);
  const GstStructure* controls = gst_value_get_structure(value);
  gst_structure_get_int(controls, "video_bitrate", &self.bits_a_second);
  gst_structure_get_int(controls, "h264_i_frame_period", &self.keyframe_period);
}

GstBuffer* padded_picture(const char* name, size_t bytes) {
  std::string picture = read_data(name);
  picture.resize(bytes, 'U');
  return gst_buffer_new_memdup(picture.data(), bytes);
}

gboolean take_event(GstPad* pad, GstObject* parent, GstEvent* event) {
  if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS) return gst_pad_event_default(pad, parent, event);
  auto& self = *reinterpret_cast<Encoder*>(parent);
  GstCaps* raw = nullptr;
  gst_event_parse_caps(event, &raw);
  int frames = 0, seconds = 0;
  gst_structure_get_fraction(gst_caps_get_structure(raw, 0), "framerate", &frames, &seconds);
  gst_event_unref(event);
  const size_t bytes = self.bits_a_second / 8 * seconds / frames;
  self.pictures = {padded_picture("key.h264", bytes), padded_picture("delta.h264", bytes)};
  const Owned<GstCaps> caps(gst_caps_fixate(gst_pad_get_allowed_caps(self.output)));
  gst_caps_set_simple(caps.get(), "framerate", GST_TYPE_FRACTION, frames, seconds, nullptr);
  return gst_pad_set_caps(self.output, caps.get());
}

GstFlowReturn encode(GstPad* /*pad*/, GstObject* parent, GstBuffer* frame) {
  auto& self = *reinterpret_cast<Encoder*>(parent);
  const bool is_delta = self.frames++ % self.keyframe_period != 0;
  GstBuffer* picture = gst_buffer_copy(self.pictures[is_delta]);
  gst_buffer_copy_into(picture, frame, GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  if (is_delta) GST_BUFFER_FLAG_SET(picture, GST_BUFFER_FLAG_DELTA_UNIT);
  gst_buffer_unref(frame);
  return gst_pad_push(self.output, picture);
}

void init_encoder_class(gpointer type, gpointer /*unused*/) {
  GObjectClass* object = G_OBJECT_CLASS(type);
  object->set_property = set_controls;
  g_object_class_install_property(
      object, 1,
      g_param_spec_boxed("extra-controls", "", "", GST_TYPE_STRUCTURE, G_PARAM_WRITABLE));
  g_object_class_install_property(
      object, 2, g_param_spec_string("output-io-mode", "", "", nullptr, G_PARAM_WRITABLE));
  GstElementClass* element = GST_ELEMENT_CLASS(type);
  gst_element_class_set_static_metadata(element, "Encoder", "Encoder", "A stand-in", "tpuinfer");
  add_pad_template(element, "sink", GST_PAD_SINK, GST_PAD_ALWAYS, "video/x-raw");
  add_pad_template(element, "src", GST_PAD_SRC, GST_PAD_ALWAYS, "video/x-h264");
}

void init_encoder(GTypeInstance* instance, gpointer /*type*/) {
  auto& self = *reinterpret_cast<Encoder*>(instance);
  GstPad* input = add_pad(&self.element, "sink", "sink");
  gst_pad_set_event_function(input, take_event);
  gst_pad_set_chain_function(input, encode);
  self.output = add_pad(&self.element, "src", "src");
}

}  // namespace

GType encoder_type() {
  return g_type_register_static_simple(GST_TYPE_ELEMENT, "StandInEncoder", sizeof(GstElementClass),
                                       init_encoder_class, sizeof(Encoder), init_encoder, {});
}

}  // namespace tpu::rig
