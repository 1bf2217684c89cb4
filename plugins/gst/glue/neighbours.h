// Walking along a pipeline, in and out of its bins.
#pragma once

#include <gst/gst.h>

#include <memory>
#include <string_view>

namespace tpu::gst {

struct ObjectUnref {
  void operator()(gpointer object) const { gst_object_unref(object); }
};
using PadRef = std::unique_ptr<GstPad, ObjectUnref>;
using ElementRef = std::unique_ptr<GstElement, ObjectUnref>;

/// An element, and its pad that faces ours. Both are null where nothing is linked.
struct Neighbour {
  ElementRef element;
  PadRef near_pad;

  /// Empty if it has no factory.
  std::string_view factory() const;
  /// Its pad on the other side; null unless it has just one.
  PadRef far_pad() const;
};

/// `pad` may be null.
Neighbour neighbour_of(GstPad* pad);

/// The first element from that factory that every frame which leaves the pad comes to, with its
/// metadata; or null.
ElementRef next_element(GstPad* source_pad, std::string_view factory);

/// Sources answer this reliably only once they send frames.
bool is_live_upstream(GstPad* sink_pad);

}  // namespace tpu::gst
