// The GObject machinery that all elements share, so that each is a plain C++ class.
#pragma once

#include <gst/gst.h>

#include <exception>
#include <memory>
#include <vector>

#include "plugins/gst/engine/warnings.h"
#include "plugins/gst/glue/properties.h"

GST_DEBUG_CATEGORY_EXTERN(tpuinfer_debug);
#define GST_CAT_DEFAULT tpuinfer_debug

namespace tpu::gst {

/// The behaviour of one GstElement, with its properties and its way to the bus.
class Element {
 public:
  explicit Element(GstElement* owner);
  virtual ~Element() = default;

  /// A property has been set. Any thread may do that, and it must not throw.
  virtual void property_set() {}
  /// A new structure, for an element that has the read-only property. Any thread may ask.
  virtual GstStructure* stats() const { return nullptr; }

  /// Runs a hook, then posts the warnings that wait and whatever it threw.
  template <class Hook>
  GstFlowReturn guarded(const Hook& hook) noexcept {
    try {
      hook();
      post_warnings();
      return GST_FLOW_OK;
    } catch (const std::exception& error) {
      post_warnings();
      return post_error(error);
    }
  }

  Properties& properties() { return properties_; }
  Warnings& warnings() { return warnings_; }
  GstElement* owner() const { return owner_; }

 private:
  void post_warnings();
  GstFlowReturn post_error(const std::exception& error);

  GstElement* owner_;
  Properties properties_;
  Warnings warnings_;
};

struct ElementType {
  const char* name;       // "tpuinfer"
  const char* type_name;  // "GstTpuInfer"
  const char* long_name;
  const char* classification;
  const char* description;
  std::vector<GParamSpec*> (*properties)();
  /// GstBaseTransform or GstPushSrc.
  GType (*parent)();
  /// Adds the pad templates, and the parent's virtual functions.
  void (*init_class)(GstElementClass* type);
  std::unique_ptr<Element> (*make)(GstElement* owner);
};

template <class T>
std::unique_ptr<Element> make_element(GstElement* owner) {
  return std::make_unique<T>(owner);
}

/// `type` must outlive the plugin.
bool register_element(GstPlugin* plugin, const ElementType& type);

/// Takes the caps.
void add_pad_template(GstElementClass* type, GstPadDirection direction, GstCaps* caps);

/// `instance` is of a type that register_element made.
Element& element_of(void* instance);

/// The same, where its ElementType makes a T.
template <class T>
T& element_as(void* instance) {
  return static_cast<T&>(element_of(instance));
}

}  // namespace tpu::gst
