#include "driver/model/graft/graft.h"

#include <package_generated.h>

#include <algorithm>

#include "driver/model/graft/chip_part.h"
#include "driver/model/graft/host_part.h"
#include "driver/model/graft/layer_bytes.h"
#include "driver/model/package.h"
#include "driver/model/untrusted.h"

namespace tpu::graft {
namespace {

/// A copy of the template's package, which is changed in place.
class PackageCopy {
 public:
  explicit PackageCopy(ByteView original) : bytes_(original.begin(), original.end()) {
    using schema::package::Executable;
    for (const ByteView executable : find_executables(bytes_)) {
      const NestedBuffer buffer(executable);
      const Executable* stored = buffer.root<Executable>();  // the model's reader has verified it
      parameters_.push_back(buffer.in_file(view_of(stored->parameters())));
      if (stored->token() == 0) continue;
      const auto* table = reinterpret_cast<const flatbuffers::Table*>(stored);
      tokens_.push_back(
          buffer.in_file({table->GetAddressOf(Executable::VT_TOKEN), sizeof(uint64_t)}));
    }
  }
  PackageCopy(const PackageCopy&) = delete;
  PackageCopy& operator=(const PackageCopy&) = delete;

  ByteView bytes() const { return bytes_; }
  const std::vector<ByteView>& parameters() const { return parameters_; }
  std::span<uint8_t> writable(ByteView part) {
    return std::span(bytes_).subspan(part.data() - bytes_.data(), part.size());
  }

  /// Under its old token, a chip would keep the weights that it has cached. The new one is the
  /// package's FNV-1a hash.
  uint64_t renew_token() {
    if (tokens_.empty()) return 0;
    for (const ByteView field : tokens_) std::ranges::fill(writable(field), 0);
    uint64_t token = 0xCBF29CE484222325;
    for (const uint8_t byte : bytes_) token = (token ^ byte) * 0x100000001B3;
    token = std::max<uint64_t>(token, 1);
    for (const ByteView field : tokens_) std::memcpy(writable(field).data(), &token, sizeof token);
    return token;
  }

 private:
  Bytes bytes_;
  std::vector<ByteView> parameters_, tokens_;
};

struct FoundLayer {
  const ChipOperator* op;
  Arrangement arrangement;
  ByteView place;
};

FoundLayer find_layer(const Template& base, const ChipOperator& op, const PackageCopy& package) {
  const Graph& twin = base.twin.graph();
  std::vector<FoundLayer> found;
  for (const Arrangement& arrangement : possible_arrangements(twin, *op.twin)) {
    const LayerBytes expected(twin, *op.twin, arrangement);
    for (const ByteView parameters : package.parameters())
      for (const ByteView place : expected.find_in(parameters))
        found.push_back({&op, arrangement, place});
  }
  if (found.size() == 1) return found.front();
  if (found.empty())
    fail(ErrorCode::kUnsupported, layer_name(twin, *op.twin), " of '", base.twin.name(),
         "' is not found in the template's parameters; either the template was compiled from "
         "another model, or the compiler stored this layer in a form that is not known");
  fail(ErrorCode::kUnsupported, layer_name(twin, *op.twin),
       " is found more than once in the template's parameters, so its place is not known");
}

std::vector<FoundLayer> find_layers(const Template& base, const ChipPart& chip,
                                    const PackageCopy& package) {
  const Graph& twin = base.twin.graph();
  std::vector<FoundLayer> layers;
  for (const ChipOperator& op : chip.operators) {
    if (!has_weights(twin, *op.twin)) continue;
    const FoundLayer layer = find_layer(base, op, package);
    for (const FoundLayer& other : layers)
      if (layer.place.data() < other.place.data() + other.place.size() &&
          other.place.data() < layer.place.data() + layer.place.size())
        fail(ErrorCode::kUnsupported, layer_name(twin, *op.twin),
             " shares its place in the template's parameters with ",
             layer_name(twin, *other.op->twin));
    layers.push_back(layer);
  }
  return layers;
}

}  // namespace

Graft make_graft(const Model& plain, const Template& base) try {
  const ChipPart chip = match_chip_part(plain, base);
  PackageCopy package(chip.compiled->package->bytes);
  const std::vector<FoundLayer> layers = find_layers(base, chip, package);

  Graft graft{.layers = layers.size()};
  for (const FoundLayer& layer : layers) {
    const LayerBytes bytes(plain.graph(), *layer.op->plain, layer.arrangement);
    graft.changed_layers += !bytes.matches(layer.place);
    bytes.write(package.writable(layer.place));
  }
  graft.token = package.renew_token();
  graft.file = with_host_part(plain, base, chip, package.bytes());
  return graft;
} catch (const Error& error) {
  fail(error.code(), "cannot graft '", plain.name(), "' onto '", base.compiled.name(),
       "': ", error.what());
}

}  // namespace tpu::graft
