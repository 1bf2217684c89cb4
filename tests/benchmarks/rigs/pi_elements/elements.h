// Stand-ins for a Pi's camera and encoder, under the real elements' names. They read what they give
// from /data, and do their work in their own code, so that a count can leave it out.
#pragma once

#include <gst/gst.h>

#include <string>

namespace tpu::rig {

GType camera_type();
GType encoder_type();

/// Throws if it cannot be read.
std::string read_data(const std::string& name);

void add_pad_template(GstElementClass* type, const char* name, GstPadDirection direction,
                      GstPadPresence presence, const char* caps);
GstPad* add_pad(GstElement* element, const char* pattern, const char* name);

}  // namespace tpu::rig
