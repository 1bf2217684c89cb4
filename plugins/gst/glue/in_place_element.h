#pragma once

#include <atomic>
#include <optional>

#include "plugins/gst/glue/transform.h"
#include "plugins/vision/frame/stretcher.h"

namespace tpu::gst {

/// An element that passes each frame on with its caps unchanged, at any stride. GRAY16 alone is
/// first made GRAY8, which is then what input() describes.
class InPlaceElement : public Transform {
 public:
  using Transform::Transform;

  /// For ElementType::init_class.
  static void init_class(GstElementClass* type);

  /// The buffer takes metadata. Its pixels may be shared, and are then copied when they are mapped
  /// for writing. The results that it carries have been moved to where they lie on it.
  virtual void process(GstBuffer* buffer) = 0;

 protected:
  bool upstream_is_live() const;
  /// Warns once if a tpuinfer has drawn on the frame. `harm` says why that matters here.
  void warn_if_drawn_on(GstBuffer* buffer, std::string_view harm);

 private:
  /// Whether downstream reads GstVideoMeta.
  enum class Padding { kNotAsked, kRead, kMisread };

  bool must_remove_padding();
  static GstCaps* transform_caps(GstBaseTransform* transform, GstPadDirection direction,
                                 GstCaps* caps, GstCaps* filter);
  static gboolean adopt_caps(GstBaseTransform* transform, GstCaps* input, GstCaps* output);
  static GstFlowReturn transform_in_place(GstBaseTransform* transform, GstBuffer* buffer);
  static gboolean propose_allocation(GstBaseTransform* transform, GstQuery* decided,
                                     GstQuery* query);
  static GstFlowReturn prepare_output_buffer(GstBaseTransform* transform, GstBuffer* input,
                                             GstBuffer** output);

  std::atomic<Padding> padding_ = Padding::kNotAsked;
  std::optional<GstVideoInfo> deep_input_;  // while GRAY16 comes
  vision::Stretcher stretcher_;
};

}  // namespace tpu::gst
