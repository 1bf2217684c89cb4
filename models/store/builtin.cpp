#include "models/store/builtin.h"

namespace tpu::store {
namespace {

constexpr uint8_t kFile[] =
#include "builtin.inc"
    ;

}  // namespace

ModelPtr builtin_model() {
  // The literal ends with a zero that is not the file's.
  return Model::from_bytes({std::begin(kFile), std::end(kFile) - 1}, std::string(kBuiltinName));
}

}  // namespace tpu::store
