#pragma once

#include "app/tpuctl/setup/aircraft.h"

namespace tpu::ctl {

/// What the pilot has left to do: the flight controller, the restart and the way to the picture.
void print_advice(const Aircraft& aircraft, const Answers& answers);

}  // namespace tpu::ctl
