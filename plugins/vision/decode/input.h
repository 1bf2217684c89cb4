// What picture a model takes, and which numbers its pixels must become.
#pragma once

#include "plugins/vision/decode/decoder.h"

namespace tpu::vision {

/// The size, layout and type of a tensor, if it has the shape of a grey or RGB picture.
std::optional<TensorFormat> picture_of(const Tensor& tensor);
/// The same of a graph's input, if it has only one.
std::optional<TensorFormat> picture_of(const Graph& graph);

/// Sets the picture's gain and bias: from `chosen`, the metadata, the family or the tensor's
/// quantisation, whichever speaks first. Says in `told` what it did, and warns of a guess.
void choose_levels(const Model& model, InputRange chosen, const Reading& reading,
                   TensorFormat& picture, Interpretation& told);

}  // namespace tpu::vision
