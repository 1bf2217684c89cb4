#pragma once

#include <cstdint>

/// Ends one count of machine_counter.cpp and begins the next. It is ARM's "and r7, r7, r7", which
/// does nothing, and which no compiler makes.
inline constexpr uint32_t kCountMark = 0xE0077007;
