#pragma once

#include "tpuinfer/model.h"

namespace tpu {

/// The ways to make a Model that only the driver has. Both throw Error.
class ModelFactory {
 public:
  static std::shared_ptr<Model> parse(Bytes bytes, std::string name);
  /// For the simulator: the file `packaged`, standing in for the plain model that it was made of.
  static ModelPtr wrap(const ModelPtr& plain, Bytes packaged);
};

}  // namespace tpu
