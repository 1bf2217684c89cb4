#pragma once

#include <usbredirparser.h>

#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "driver/sim/sim_coral.h"

namespace tpu::rig {

using Time = std::chrono::nanoseconds;

/// How long a Coral takes. By default it answers at once.
struct Pace {
  Time for_kilobyte{}, to_compute{};
};

/// Plugs a simulated Coral into QEMU's usb-redir device, over a connected, non-blocking socket.
class Redirector {
 public:
  Redirector(sim::SimCoral& coral, int socket, Pace pace = {});

  /// Takes what QEMU has sent, and answers what is due. False once QEMU has closed the socket.
  bool step(Time now);
  /// When the next answer is due.
  std::optional<Time> next_due() const;
  /// Returns when QEMU closes the socket.
  void serve();

 private:
  struct Packet {
    uint64_t id = 0;
    Bytes data;
  };
  struct Answer {
    Time due;
    sim::SimCoral::Transfer transfer;
  };
  enum class Run { kNone, kTakingInput, kGivingOutput };

  void set_callbacks();
  void follow_presence();
  void announce();
  void on_reset();
  void on_control(uint64_t id, usb_redir_control_packet_header header, ByteView given);
  void post(uint64_t id, uint8_t endpoint, Bytes data);
  void cancel(uint64_t id);
  void move_data(Time now);
  Time time_for(const sim::SimCoral::Transfer& ended);
  void reply(const sim::SimCoral::Transfer& ended);

  sim::SimCoral& coral_;
  const int socket_;
  const Pace pace_;
  std::unique_ptr<usbredirparser, decltype(&usbredirparser_destroy)> parser_;
  bool greeted_ = false;
  uint64_t ticket_ = 0;  // 0 while it is off the bus
  usb::Identity identity_ = usb::Identity::kBootLoader;
  int next_number_ = 0;
  std::map<int, Packet> packets_;
  std::vector<sim::SimCoral::Transfer> pending_;
  std::deque<Answer> answers_;
  Time link_free_{};
  Run run_ = Run::kNone;
};

}  // namespace tpu::rig
