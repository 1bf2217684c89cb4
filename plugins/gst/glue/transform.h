#pragma once

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

#include "plugins/gst/glue/element.h"

namespace tpu::gst {

/// The behaviour of a GstBaseTransform of video. What its hooks throw becomes an error on the bus.
class Transform : public Element {
 public:
  using Element::Element;

  /// Connects the hooks. A subclass adds its pad templates, and the functions that handle frames.
  static void init_class(GstElementClass* type);

  virtual void start() {}
  /// Also follows a start() that failed.
  virtual void stop() {}
  /// The stream is about to end.
  virtual void drain() {}
  /// A flush or a stop has begun. It comes from another thread than the streaming thread.
  virtual void interrupt() {}
  /// A flush is over.
  virtual void reset() {}

  const GstVideoInfo& input() const { return input_; }
  const GstVideoInfo& output() const { return output_; }

 protected:
  static gboolean set_caps(GstBaseTransform* transform, GstCaps* input, GstCaps* output);

 private:
  GstVideoInfo input_{}, output_{};
};

/// GstBaseTransform's own virtual functions, to chain up to.
GstBaseTransformClass& base_transform_class();

}  // namespace tpu::gst
