// Preloaded in QEMU, it puts a simulated Coral behind the usb-redir device, with the model that
// PACED_CORAL_MODEL names. It runs on the guest's clock, at the pace of a real Coral on USB 2.0, so
// the host's speed and load change nothing that the guest sees.

#include <dlfcn.h>
#include <sys/socket.h>

#include <array>
#include <cstdlib>
#include <system_error>

#include "driver/sim/sim_bus.h"
#include "tests/rigs/kernel/redirector.h"

// QEMU exports these for its modules, and Debian has no header for them.
extern "C" {
int64_t qemu_clock_get_ns(int clock);
void timer_init_full(void* timer, void* group, int clock, int scale, int attributes,
                     void (*callback)(void*), void* user);
void timer_mod_anticipate_ns(void* timer, int64_t time);
}

namespace tpu::rig {
namespace {

using namespace std::chrono_literals;

constexpr int kGuestClock = 1;
constexpr Pace kHighSpeedPace{.for_kilobyte = 1'000'000ns / 35, .to_compute = 7ms};  // 35 MB/s
constexpr Time kLongestRest = 50ms;

sim::Twins load_twins(const char* path) {
  if (!path) throw std::invalid_argument("PACED_CORAL_MODEL is not set");
  return {Model::load(path), Model::load(plain_twin_path(path).value())};
}

std::array<int, 2> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category(), "socketpair");
  return ends;
}

/// Takes the place of the character device that QEMU's parser would read and write.
class PacedCoral {
 public:
  explicit PacedCoral(usbredirparser& guest) : guest_(guest) {
    instance = this;
    guest.read_func = [](void*, uint8_t* data, int size) {
      return std::max<int>(0, static_cast<int>(recv(instance->ends_[1], data, size, 0)));
    };
    guest.write_func = [](void*, uint8_t* data, int size) {
      instance->wake_at(now());
      return std::max<int>(0, static_cast<int>(send(instance->ends_[1], data, size, 0)));
    };
    timer_init_full(
        timer_.data(), nullptr, kGuestClock, 1, 0, [](void*) { instance->step(); }, nullptr);
    wake_at(kLongestRest);
  }

 private:
  static Time now() { return Time(qemu_clock_get_ns(kGuestClock)); }
  void wake_at(Time time) { timer_mod_anticipate_ns(timer_.data(), time.count()); }

  void step() {
    redirector_.step(now());
    usbredirparser_do_read(&guest_);
    usbredirparser_do_write(&guest_);
    wake_at(redirector_.next_due().value_or(now() + kLongestRest));
  }

  static inline PacedCoral* instance = nullptr;

  usbredirparser& guest_;
  const std::array<int, 2> ends_ = socket_pair();
  sim::SimBus bus_{{load_twins(std::getenv("PACED_CORAL_MODEL"))}, {}};
  Redirector redirector_{bus_.coral(0), ends_[0], kHighSpeedPace};
  std::array<uint64_t, 16> timer_{};  // room for a QEMUTimer
};

}  // namespace
}  // namespace tpu::rig

extern "C" [[gnu::visibility("default")]] void usbredirparser_init(usbredirparser* parser,
                                                                   const char* version,
                                                                   uint32_t* caps, int caps_len,
                                                                   int flags) {
  if (!(flags & usbredirparser_fl_usb_host)) static tpu::rig::PacedCoral coral(*parser);
  reinterpret_cast<decltype(&usbredirparser_init)>(dlsym(RTLD_NEXT, "usbredirparser_init"))(
      parser, version, caps, caps_len, flags);
}
