// All of the GObject machinery, so that an element is a plain C++ class.
#pragma once

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "plugins/gst/engine/warnings.h"
#include "plugins/gst/glue/properties.h"

GST_DEBUG_CATEGORY_EXTERN(tpuinfer_debug);
#define GST_CAT_DEFAULT tpuinfer_debug

namespace tpu::gst {

/// The behaviour of one GstBaseTransform. What its hooks throw becomes an error on the bus.
class Element {
 public:
  explicit Element(GstBaseTransform* owner);
  virtual ~Element() = default;

  virtual void start() {}
  /// Also follows a start() that failed.
  virtual void stop() {}
  /// input() and output() have changed.
  virtual void negotiated() {}
  /// The stream is about to end.
  virtual void drain() {}
  /// A flush or a stop has begun. It comes from another thread than the streaming thread.
  virtual void interrupt() {}
  /// A flush is over.
  virtual void reset() {}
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

  /// False if the caps are not of video.
  bool set_caps(const GstCaps* input, const GstCaps* output);
  Properties& properties() { return properties_; }
  Warnings& warnings() { return warnings_; }
  GstElement* owner() const { return owner_; }
  const GstVideoInfo& input() const { return input_; }
  const GstVideoInfo& output() const { return output_; }

 private:
  void post_warnings();
  GstFlowReturn post_error(const std::exception& error);

  GstElement* owner_;
  Properties properties_;
  Warnings warnings_;
  GstVideoInfo input_{}, output_{};
};

struct ElementType {
  const char* name;       // "tpuinfer"
  const char* type_name;  // "GstTpuInfer"
  const char* long_name;
  const char* classification;
  const char* description;
  std::vector<GParamSpec*> (*properties)();
  /// Adds the pad templates, and the virtual functions that handle frames.
  void (*init_class)(GstBaseTransformClass* type);
  std::unique_ptr<Element> (*make)(GstBaseTransform* owner);
};

template <class T>
std::unique_ptr<Element> make_element(GstBaseTransform* owner) {
  return std::make_unique<T>(owner);
}

/// `type` must outlive the plugin.
bool register_element(GstPlugin* plugin, const ElementType& type);

/// Takes the caps.
void add_pad_template(GstBaseTransformClass* type, GstPadDirection direction, GstCaps* caps);

/// `instance` is of a type that register_element made.
Element& element_of(void* instance);

/// GstBaseTransform's own virtual functions, to chain up to.
GstBaseTransformClass& base_class();

}  // namespace tpu::gst
