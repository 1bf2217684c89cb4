// The GObject machinery that all elements share, so that each is a plain C++ class.
#pragma once

#include <gst/gst.h>

#include <exception>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "plugins/gst/glue/properties.h"

namespace tpu::gst {

/// Carries warnings from threads that must not call GStreamer to one that may.
class Warnings {
 public:
  /// Drops a repeat of the last warning or of one given once, and whatever would overfill the
  /// queue.
  void add(const std::string& text) {
    const std::lock_guard lock(mutex_);
    if (text == last_ || given_once_.contains(text) || waiting_.size() >= kMostWaiting) return;
    waiting_.push_back(last_ = text);
  }

  /// For what would be said of every frame.
  void add_once(const std::string& text) {
    const std::lock_guard lock(mutex_);
    if (given_once_.insert(text).second) waiting_.push_back(text);
  }

  std::vector<std::string> take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(waiting_, {});
  }

  /// After this any warning may be given again.
  void forget() {
    const std::lock_guard lock(mutex_);
    last_.clear();
    given_once_.clear();
  }

 private:
  static constexpr size_t kMostWaiting = 32;

  std::mutex mutex_;
  std::vector<std::string> waiting_;
  std::string last_;
  std::set<std::string> given_once_;
};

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
  /// Any thread may call it, for as long as the element lives.
  TextHandler warning_handler() {
    return [this](const std::string& text) { warnings_.add(text); };
  }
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
  /// GstBaseTransform, GstPushSrc or GstElement.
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

/// Takes the caps. With no name, it is "sink" or "src".
void add_pad_template(GstElementClass* type, GstPadDirection direction, GstCaps* caps,
                      const char* name = nullptr);

/// `instance` is of a type that register_element made.
Element& element_of(void* instance);

/// The same, where its ElementType makes a T.
template <class T>
T& element_as(void* instance) {
  return static_cast<T&>(element_of(instance));
}

}  // namespace tpu::gst
