// A row of elements as plain data. What --check prints and the tests inspect is what gets built,
// and no text of the user's is ever parsed as a launch line.
#pragma once

#include <gst/gst.h>

#include <map>
#include <string>
#include <vector>

namespace tpu::feed {

using Properties = std::map<std::string, std::string>;

struct ElementPlan {
  std::string factory;
  Properties properties;
  /// What a further output leads to, for an element that has been given a name.
  std::vector<ElementPlan> branch;
  std::string branch_from = "src_0";
  std::string branch_to;  // "NAME.PAD" of a later element, if it does not end in a sink
};

using Chain = std::vector<ElementPlan>;

ElementPlan caps_filter(const std::string& caps);
/// A queue that never drops. Its thread takes the name.
ElementPlan inlet(const std::string& name, bool live = true);
/// A queue for raw frames, which drops the oldest when it is full.
ElementPlan raw_inlet(const std::string& name, int frames);
/// Ends a chain whose buffers go to Pipeline::Handlers::on_frame.
ElementPlan tap();

/// In gst-launch-1.0's notation.
std::string describe(const Chain& chain);

/// A string property takes the text as it is; any other type is parsed from it. Throws Error.
void set_property(GstElement* element, const std::string& name, const std::string& value);

/// Makes the elements, in the bin, which owns them, and links them. Throws Error.
std::vector<GstElement*> build(const Chain& chain, GstBin* bin);

}  // namespace tpu::feed
