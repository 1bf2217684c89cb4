#include "plugins/gst/glue/element.h"

#include "tpuinfer/error.h"

namespace tpu::gst {
namespace {

struct Instance {
  GstBaseTransform parent;
  Element* element;  // owned
};

struct Class {
  GstBaseTransformClass parent;
  const ElementType* type;
};

GstResourceError resource_error(ErrorCode code) {
  switch (code) {
    case ErrorCode::kNotFound:
    case ErrorCode::kDeviceAbsent:
      return GST_RESOURCE_ERROR_NOT_FOUND;
    case ErrorCode::kBadModel:
      return GST_RESOURCE_ERROR_READ;
    case ErrorCode::kUnsupported:
    case ErrorCode::kInvalidArgument:
      return GST_RESOURCE_ERROR_SETTINGS;
    case ErrorCode::kDeviceDenied:
      return GST_RESOURCE_ERROR_NOT_AUTHORIZED;
    case ErrorCode::kDeviceBusy:
      return GST_RESOURCE_ERROR_BUSY;
    case ErrorCode::kIo:
    case ErrorCode::kFirmware:
      return GST_RESOURCE_ERROR_OPEN_READ_WRITE;
    default:
      return GST_RESOURCE_ERROR_FAILED;
  }
}

void post(GstElement* element, GstMessageType type, GstResourceError code, const char* text) {
  // A message must be UTF-8, which a path in it need not be.
  gst_element_message_full(element, type, GST_RESOURCE_ERROR, code, g_utf8_make_valid(text, -1),
                           nullptr, "element.cpp", GST_FUNCTION, __LINE__);
}

/// Those that hold a value, which leaves out the base classes' and `stats`.
std::vector<GParamSpec*> stored_properties(GstBaseTransform* owner) {
  guint count = 0;
  g_autofree GParamSpec** all = g_object_class_list_properties(G_OBJECT_GET_CLASS(owner), &count);
  std::vector<GParamSpec*> stored;
  for (guint i = 0; i < count; ++i)
    if (all[i]->owner_type == G_OBJECT_TYPE(owner) && (all[i]->flags & G_PARAM_WRITABLE))
      stored.push_back(all[i]);
  return stored;
}

void set_property(GObject* object, guint /*id*/, const GValue* value, GParamSpec* spec) {
  element_of(object).properties().set(spec->name, value);
}

void get_property(GObject* object, guint /*id*/, GValue* value, GParamSpec* spec) noexcept {
  if (spec->flags & G_PARAM_WRITABLE)
    element_of(object).properties().get(spec->name, value);
  else
    g_value_take_boxed(value, element_of(object).stats());
}

gboolean stop(GstBaseTransform* transform) {
  Element& element = element_of(transform);
  element.guarded([&] { element.stop(); });
  element.warnings().forget();
  return TRUE;
}

gboolean start(GstBaseTransform* transform) {
  Element& element = element_of(transform);
  if (element.guarded([&] { element.start(); }) == GST_FLOW_OK) return TRUE;
  stop(transform);
  return FALSE;
}

gboolean set_caps(GstBaseTransform* transform, GstCaps* input, GstCaps* output) {
  Element& element = element_of(transform);
  return element.set_caps(input, output) &&
         element.guarded([&] { element.negotiated(); }) == GST_FLOW_OK;
}

gboolean sink_event(GstBaseTransform* transform, GstEvent* event) {
  Element& element = element_of(transform);
  const GstEventType type = GST_EVENT_TYPE(event);
  if (type == GST_EVENT_FLUSH_START) element.interrupt();
  if (type == GST_EVENT_FLUSH_STOP) element.guarded([&] { element.reset(); });
  if (type == GST_EVENT_EOS) element.guarded([&] { element.drain(); });
  return base_class().sink_event(transform, event);
}

GstStateChangeReturn change_state(GstElement* element, GstStateChange change) {
  // The base class is about to wait for the streaming thread.
  if (change == GST_STATE_CHANGE_PAUSED_TO_READY) element_of(element).interrupt();
  return base_class().parent_class.change_state(element, change);
}

void finalize(GObject* object) {
  delete &element_of(object);
  G_OBJECT_CLASS(&base_class())->finalize(object);
}

void init_instance(GTypeInstance* instance, gpointer type) noexcept {
  auto* self = reinterpret_cast<Instance*>(instance);
  self->element = static_cast<Class*>(type)->type->make(&self->parent).release();
}

void init_class(gpointer pointer, gpointer data) noexcept {
  const auto& type = *static_cast<const ElementType*>(data);
  static_cast<Class*>(pointer)->type = &type;

  GObjectClass* object = G_OBJECT_CLASS(pointer);
  object->set_property = set_property;
  object->get_property = get_property;
  object->finalize = finalize;
  guint id = 0;
  for (GParamSpec* spec : type.properties()) g_object_class_install_property(object, ++id, spec);

  GstElementClass* element = GST_ELEMENT_CLASS(pointer);
  element->change_state = change_state;
  gst_element_class_set_static_metadata(element, type.long_name, type.classification,
                                        type.description, "The tpuinfer project");

  GstBaseTransformClass* transform = GST_BASE_TRANSFORM_CLASS(pointer);
  transform->start = start;
  transform->stop = stop;
  transform->set_caps = set_caps;
  transform->sink_event = sink_event;
  type.init_class(transform);
}

}  // namespace

Element::Element(GstBaseTransform* owner)
    : owner_(&owner->element), properties_(stored_properties(owner)) {}

bool Element::set_caps(const GstCaps* input, const GstCaps* output) {
  return gst_video_info_from_caps(&input_, input) && gst_video_info_from_caps(&output_, output);
}

void Element::post_warnings() {
  for (const std::string& text : warnings_.take())
    post(owner_, GST_MESSAGE_WARNING, GST_RESOURCE_ERROR_FAILED, text.c_str());
}

GstFlowReturn Element::post_error(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  if (ours && ours->code() == ErrorCode::kCancelled) return GST_FLOW_FLUSHING;
  post(owner_, GST_MESSAGE_ERROR, ours ? resource_error(ours->code()) : GST_RESOURCE_ERROR_FAILED,
       error.what());
  return GST_FLOW_ERROR;
}

bool register_element(GstPlugin* plugin, const ElementType& type) {
  const GTypeInfo info{.class_size = sizeof(Class),
                       .class_init = init_class,
                       .class_data = &type,
                       .instance_size = sizeof(Instance),
                       .instance_init = init_instance};
  const GType made =
      g_type_register_static(GST_TYPE_BASE_TRANSFORM, type.type_name, &info, GTypeFlags{});
  return gst_element_register(plugin, type.name, GST_RANK_NONE, made);
}

void add_pad_template(GstBaseTransformClass* type, GstPadDirection direction, GstCaps* caps) {
  const char* name = direction == GST_PAD_SINK ? "sink" : "src";
  gst_element_class_add_pad_template(GST_ELEMENT_CLASS(type),
                                     gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps));
  gst_caps_unref(caps);
}

Element& element_of(void* instance) { return *static_cast<Instance*>(instance)->element; }

GstBaseTransformClass& base_class() {
  return *static_cast<GstBaseTransformClass*>(g_type_class_peek(GST_TYPE_BASE_TRANSFORM));
}

}  // namespace tpu::gst
