#include "plugins/gst/glue/element.h"

#include <gst/base/gstbasetransform.h>
#include <gst/base/gstpushsrc.h>

#include "tpuinfer/error.h"

namespace tpu::gst {
namespace {

// Both have room for any parent, so that our part lies at the same place in every element.
struct Instance {
  union {
    GstBaseTransform transform;
    GstPushSrc source;
  } parent;
  Element* element;  // owned
};

struct Class {
  union {
    GstBaseTransformClass transform;
    GstPushSrcClass source;
  } parent;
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
std::vector<GParamSpec*> stored_properties(GstElement* owner) {
  guint count = 0;
  g_autofree GParamSpec** all = g_object_class_list_properties(G_OBJECT_GET_CLASS(owner), &count);
  std::vector<GParamSpec*> stored;
  for (guint i = 0; i < count; ++i)
    if (all[i]->owner_type == G_OBJECT_TYPE(owner) && (all[i]->flags & G_PARAM_WRITABLE))
      stored.push_back(all[i]);
  return stored;
}

void set_property(GObject* object, guint /*id*/, const GValue* value, GParamSpec* spec) {
  Element& element = element_of(object);
  element.properties().set(spec->name, value);
  element.property_set();
}

void get_property(GObject* object, guint /*id*/, GValue* value, GParamSpec* spec) noexcept {
  if (spec->flags & G_PARAM_WRITABLE)
    element_of(object).properties().get(spec->name, value);
  else
    g_value_take_boxed(value, element_of(object).stats());
}

void finalize(GObject* object) {
  delete &element_of(object);
  const ElementType& type = *reinterpret_cast<Class*>(G_OBJECT_GET_CLASS(object))->type;
  G_OBJECT_CLASS(g_type_class_peek(type.parent()))->finalize(object);
}

void init_instance(GTypeInstance* instance, gpointer type) noexcept {
  auto* self = reinterpret_cast<Instance*>(instance);
  self->element = static_cast<Class*>(type)->type->make(GST_ELEMENT_CAST(instance)).release();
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
  gst_element_class_set_static_metadata(element, type.long_name, type.classification,
                                        type.description, "The tpuinfer project");
  type.init_class(element);
}

}  // namespace

Element::Element(GstElement* owner) : owner_(owner), properties_(stored_properties(owner)) {}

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
  const GType made = g_type_register_static(type.parent(), type.type_name, &info, GTypeFlags{});
  return gst_element_register(plugin, type.name, GST_RANK_NONE, made);
}

void add_pad_template(GstElementClass* type, GstPadDirection direction, GstCaps* caps,
                      const char* name) {
  if (!name) name = direction == GST_PAD_SINK ? "sink" : "src";
  gst_element_class_add_pad_template(type,
                                     gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps));
  gst_caps_unref(caps);
}

Element& element_of(void* instance) { return *static_cast<Instance*>(instance)->element; }

}  // namespace tpu::gst
