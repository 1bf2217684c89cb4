// The model and device properties, which tpuinfer and tpufilter share.
#pragma once

#include "models/store/open_model.h"
#include "plugins/gst/glue/element.h"

namespace tpu::gst {

/// `model_blurb` describes the property `model`.
std::vector<GParamSpec*> model_properties(const char* model_blurb);

/// What those properties ask for. Its warnings go to the element's.
store::ModelRequest model_request(Element& element);

}  // namespace tpu::gst
