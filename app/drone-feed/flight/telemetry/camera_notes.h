// A camera's lens and mount, as a segment's log keeps them.
#pragma once

#include "app/drone-feed/flight/mavlink/own_log.h"
#include "app/drone-feed/flight/telemetry/locator.h"

namespace tpu::feed {

mavlink::Notes notes_on(const Locator& camera);
/// Each key that is given under [view] takes the place of what was noted. Throws Error for a
/// calibration that is given and cannot be read.
Locator noted_camera(const mavlink::Notes& notes, const Settings& given);

}  // namespace tpu::feed
