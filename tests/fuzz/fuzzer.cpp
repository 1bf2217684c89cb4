// libFuzzer's hooks. FUZZ_TARGET names the reader; with FUZZ_SEEDS, its seeds are written there.
#include <cstdlib>
#include <iostream>

#include "tests/fuzz/targets.h"
#include "tpuinfer/error.h"
#include "tpuinfer/file.h"

namespace {

const tpu::fuzz::Target* chosen = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  const char* name = std::getenv("FUZZ_TARGET");
  for (const tpu::fuzz::Target& target : tpu::fuzz::kTargets) {
    if (name && std::string_view(name) == target.name) chosen = &target;
  }
  if (!chosen) {
    std::cerr << "FUZZ_TARGET names no target; see scripts/fuzz --help\n";
    std::exit(2);
  }
  if (const char* folder = std::getenv("FUZZ_SEEDS")) {
    int number = 0;
    for (const tpu::Bytes& seed : chosen->seeds()) {
      tpu::write_file(tpu::concat(folder, "/seed-", number++), seed);
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tpu::fuzz::accepts(chosen->attempt, {data, size});
  return 0;
}
