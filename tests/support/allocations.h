#pragma once

#include <cstdint>

namespace tpu::test {

/// Calls of operator new so far, on all threads. Link tpu_test_allocations to use it.
uint64_t allocations();

}  // namespace tpu::test
