// Ownership of GLib's and GStreamer's objects, and of descriptors.
#pragma once

#include <gst/gst.h>
#include <unistd.h>

#include <memory>
#include <utility>

namespace tpu::feed {

struct Release {
  void operator()(char* text) const { g_free(text); }
  void operator()(GError* error) const { g_error_free(error); }
  void operator()(GstBuffer* buffer) const { gst_buffer_unref(buffer); }
  void operator()(GstCaps* caps) const { gst_caps_unref(caps); }
  void operator()(GstMessage* message) const { gst_message_unref(message); }
  void operator()(GstSample* sample) const { gst_sample_unref(sample); }
  void operator()(GstStructure* structure) const { gst_structure_free(structure); }
  /// Everything else is a GObject.
  void operator()(void* object) const { g_object_unref(object); }
};

template <class T>
using Owned = std::unique_ptr<T, Release>;

/// Fills an Owned through a C function's output parameter: `f(Out(error))`.
template <class T>
class Out {
 public:
  explicit Out(Owned<T>& owner) : owner_(owner) {}
  Out(const Out&) = delete;
  ~Out() { owner_.reset(raw_); }
  operator T**() { return &raw_; }
  /// For variadic functions, which convert nothing.
  T** get() { return &raw_; }

 private:
  Owned<T>& owner_;
  T* raw_ = nullptr;
};

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

}  // namespace tpu::feed
