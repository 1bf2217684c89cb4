#pragma once

#include <atomic>

#include "plugins/gst/glue/transform.h"

namespace tpu::gst {

/// An element that passes each frame on with its caps unchanged, at any stride.
class InPlaceElement : public Transform {
 public:
  using Transform::Transform;

  /// For ElementType::init_class.
  static void init_class(GstElementClass* type);

  /// The buffer takes metadata. Its pixels may be shared, and are then copied when they are mapped
  /// for writing.
  virtual void process(GstBuffer* buffer) = 0;

 protected:
  /// Sources answer this reliably only once they send frames.
  bool upstream_is_live() const;

 private:
  static gboolean propose_allocation(GstBaseTransform* transform, GstQuery* decided,
                                     GstQuery* query);
  static GstFlowReturn prepare_output_buffer(GstBaseTransform* transform, GstBuffer* input,
                                             GstBuffer** output);

  /// Upstream was told that it may pad frames, though downstream cannot read them so.
  std::atomic<bool> must_remove_padding_ = false;
};

}  // namespace tpu::gst
