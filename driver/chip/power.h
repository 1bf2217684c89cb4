// The register sequences that start and stop the chip, write for write as Google's runtime has
// them.
#pragma once

#include "driver/chip/registers.h"
#include "tpuinfer/session.h"

namespace tpu::chip {

struct Settings {
  ClockRate clock = ClockRate::kHigh;
  bool read_temperature = false;
  bool large_chunks = false;
};

void power_up(Registers& registers, const Settings& settings, size_t output_chunk_bytes);
void power_down(Registers& registers);

/// Needs Settings::read_temperature.
float read_celsius(Registers& registers);

/// Clears the alarms that the chip can go on after, and throws Error(kDeviceFault) for the others.
void handle_alarms(Registers& registers, uint32_t alarms);

}  // namespace tpu::chip
