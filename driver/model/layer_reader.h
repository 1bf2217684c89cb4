#pragma once

#include "driver/model/package.h"
#include "driver/model/untrusted.h"

namespace tpu {

namespace schema::package {
struct Layer;
}

Layer read_input_layer(const schema::package::Layer& stored, CopyBudget& budget);
/// Turns the layer's tile or slice tables into bounds-checked copy runs.
Layer read_output_layer(const schema::package::Layer& stored, CopyBudget& budget);

}  // namespace tpu
