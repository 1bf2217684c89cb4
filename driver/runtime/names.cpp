#include "tpuinfer/session.h"

namespace tpu {
namespace {

template <class Enum>
std::string_view pick(Enum value, std::initializer_list<std::string_view> names) {
  return names.begin()[static_cast<size_t>(value)];
}

}  // namespace

std::string_view to_string(Backend backend) { return pick(backend, {"auto", "usb", "cpu", "sim"}); }

std::string_view to_string(ClockRate clock) {
  return pick(clock, {"low", "medium", "high", "max"});
}

std::string_view to_string(Kernels kernels) { return pick(kernels, {"fast", "reference"}); }

std::string_view to_string(DeviceState state) {
  return pick(state, {"none", "waiting", "ready", "recovering"});
}

std::string_view usb::to_string(Speed speed) {
  return pick(speed, {"unknown", "USB 1.0 (1.5 Mbit/s)", "USB 1.1 (12 Mbit/s)",
                      "USB 2.0 (480 Mbit/s)", "USB 3 (5 Gbit/s)"});
}

}  // namespace tpu
