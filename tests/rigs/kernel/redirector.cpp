#include "tests/rigs/kernel/redirector.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <iostream>

#include "tests/rigs/kernel/descriptors.h"

namespace tpu::rig {
namespace {

constexpr uint8_t kDirectionIn = 0x80;
/// A link's rate includes this much for the host to ask for its next transfer.
constexpr Time kTurnaround = std::chrono::microseconds(10);

Redirector& self(void* user) { return *static_cast<Redirector*>(user); }

int moved_or_failed(ssize_t moved) {
  if (moved > 0) return static_cast<int>(moved);
  return moved < 0 && errno == EAGAIN ? 0 : -1;
}

uint8_t status_of(usb::Status status) {
  switch (status) {
    case usb::Status::kOk:
      return usb_redir_success;
    case usb::Status::kCancelled:
      return usb_redir_cancelled;
    case usb::Status::kStall:
      return usb_redir_stall;
    case usb::Status::kOverflow:
      return usb_redir_babble;
    default:
      return usb_redir_ioerror;
  }
}

}  // namespace

Redirector::Redirector(sim::SimCoral& coral, int socket, Pace pace)
    : coral_(coral),
      socket_(socket),
      pace_(pace),
      parser_(usbredirparser_create(), usbredirparser_destroy) {
  set_callbacks();
  uint32_t caps[USB_REDIR_CAPS_SIZE] = {};
  for (const int cap : {usb_redir_cap_connect_device_version, usb_redir_cap_ep_info_max_packet_size,
                        usb_redir_cap_64bits_ids, usb_redir_cap_32bits_bulk_length})
    usbredirparser_caps_set_cap(caps, cap);
  usbredirparser_init(parser_.get(), "simulated Coral", caps, USB_REDIR_CAPS_SIZE,
                      usbredirparser_fl_usb_host);
}

void Redirector::set_callbacks() {
  usbredirparser& parser = *parser_;
  parser.priv = this;
  parser.log_func = [](void*, int level, const char* text) {
    if (level <= usbredirparser_warning) std::cerr << text << '\n';
  };
  parser.read_func = [](void* user, uint8_t* data, int size) {
    return moved_or_failed(recv(self(user).socket_, data, size, 0));
  };
  parser.write_func = [](void* user, uint8_t* data, int size) {
    return moved_or_failed(send(self(user).socket_, data, size, MSG_NOSIGNAL));
  };
  parser.hello_func = [](void* user, usb_redir_hello_header*) { self(user).greeted_ = true; };
  parser.reset_func = [](void* user) { self(user).on_reset(); };
  parser.get_configuration_func = [](void* user, uint64_t id) {
    usb_redir_configuration_status_header status{usb_redir_success, 1};
    usbredirparser_send_configuration_status(self(user).parser_.get(), id, &status);
  };
  parser.set_configuration_func = [](void* user, uint64_t id, usb_redir_set_configuration_header*) {
    self(user).parser_->get_configuration_func(user, id);
  };
  parser.set_alt_setting_func = [](void* user, uint64_t id, usb_redir_set_alt_setting_header*) {
    usb_redir_alt_setting_status_header status{usb_redir_success, 0, 0};
    usbredirparser_send_alt_setting_status(self(user).parser_.get(), id, &status);
  };
  parser.start_interrupt_receiving_func = [](void* user, uint64_t id,
                                             usb_redir_start_interrupt_receiving_header* start) {
    usb_redir_interrupt_receiving_status_header status{usb_redir_success, start->endpoint};
    usbredirparser_send_interrupt_receiving_status(self(user).parser_.get(), id, &status);
  };
  parser.stop_interrupt_receiving_func = [](void*, uint64_t,
                                            usb_redir_stop_interrupt_receiving_header*) {};
  parser.cancel_data_packet_func = [](void* user, uint64_t id) { self(user).cancel(id); };
  parser.control_packet_func = [](void* user, uint64_t id, usb_redir_control_packet_header* header,
                                  uint8_t* data, int size) {
    self(user).on_control(id, *header, {data, static_cast<size_t>(size)});
    usbredirparser_free_packet_data(self(user).parser_.get(), data);
  };
  parser.bulk_packet_func = [](void* user, uint64_t id, usb_redir_bulk_packet_header* header,
                               uint8_t* data, int size) {
    const size_t asked = size_t{header->length_high} << 16 | header->length;
    self(user).post(id, header->endpoint,
                    header->endpoint & kDirectionIn ? Bytes(asked) : Bytes(data, data + size));
    usbredirparser_free_packet_data(self(user).parser_.get(), data);
  };
}

bool Redirector::step(Time now) {
  if (usbredirparser_do_read(parser_.get()) != 0) return false;
  if (greeted_) follow_presence();
  if (ticket_ != 0) move_data(now);
  return usbredirparser_do_write(parser_.get()) == 0;
}

std::optional<Time> Redirector::next_due() const {
  return answers_.empty() ? std::nullopt : std::optional(answers_.front().due);
}

void Redirector::serve() {
  do {
    const bool writing = usbredirparser_has_data_to_write(parser_.get()) > 0;
    pollfd wait{socket_, static_cast<short>(writing ? POLLIN | POLLOUT : POLLIN), 0};
    poll(&wait, 1, 50);
  } while (step({}));
}

void Redirector::follow_presence() {
  if (ticket_ != 0 && !coral_.honours(ticket_)) {
    usbredirparser_send_device_disconnect(parser_.get());
    ticket_ = 0;
  } else if (ticket_ == 0 && coral_.info()) {
    announce();
    usb_redir_device_connect_header device = device_info(identity_);
    usbredirparser_send_device_connect(parser_.get(), &device);
  }
}

void Redirector::announce() {
  ticket_ = coral_.claim();
  identity_ = coral_.info().value().identity;
  pending_.clear();
  answers_.clear();
  packets_.clear();
  usb_redir_interface_info_header interfaces = interface_info(identity_);
  usb_redir_ep_info_header endpoints = endpoint_info(identity_);
  usbredirparser_send_interface_info(parser_.get(), &interfaces);
  usbredirparser_send_ep_info(parser_.get(), &endpoints);
}

// After its firmware it stays connected under the new identity: leaving inside a reset stalls the
// guest.
void Redirector::on_reset() {
  if (coral_.honours(ticket_) && !coral_.reset(ticket_)) announce();
}

void Redirector::on_control(uint64_t id, usb_redir_control_packet_header header, ByteView given) {
  constexpr uint8_t kKindMask = 0x60, kGetStatus = 0, kClearFeature = 1, kGetDescriptor = 6;
  const bool in = header.requesttype & kDirectionIn;
  Bytes data = in ? Bytes(header.length) : Bytes(given.begin(), given.end());
  header.status = usb_redir_success;
  if (header.requesttype & kKindMask) {
    try {
      data.resize(coral_.control(
          ticket_, {header.requesttype, header.request, header.value, header.index}, data));
    } catch (const Error&) {
      header.status = usb_redir_stall;
    }
  } else if (header.request == kGetDescriptor) {
    data = descriptor(identity_, static_cast<uint8_t>(header.value >> 8));
    if (data.empty()) header.status = usb_redir_stall;
    data.resize(std::min<size_t>(data.size(), header.length));
  } else if (header.request == kClearFeature) {
    coral_.clear_halt(ticket_, static_cast<uint8_t>(header.index));
  } else if (in && header.request != kGetStatus) {
    header.status = usb_redir_stall;
  }
  header.length = header.status == usb_redir_success ? static_cast<uint16_t>(data.size()) : 0;
  const int sent = in ? header.length : 0;
  usbredirparser_send_control_packet(parser_.get(), id, &header, sent > 0 ? data.data() : nullptr,
                                     sent);
}

void Redirector::post(uint64_t id, uint8_t endpoint, Bytes data) {
  const int number = next_number_++;
  packets_[number] = {id, std::move(data)};
  pending_.push_back({number, endpoint, packets_[number].data});
}

void Redirector::cancel(uint64_t id) {
  for (sim::SimCoral::Transfer& transfer : pending_)
    transfer.cancelled |= packets_[transfer.id].id == id;
}

void Redirector::move_data(Time now) {
  while (const auto ended = coral_.advance(ticket_, pending_)) {
    if (ended->status == usb::Status::kGone) break;
    link_free_ = std::max(link_free_, now - kTurnaround) + time_for(*ended);
    answers_.push_back({link_free_, *ended});
  }
  for (; !answers_.empty() && answers_.front().due <= now; answers_.pop_front()) {
    reply(answers_.front().transfer);
    packets_.erase(answers_.front().transfer.id);
  }
}

// A run's first output waits for the computing.
Time Redirector::time_for(const sim::SimCoral::Transfer& ended) {
  const bool computes = ended.endpoint == chip::kDataIn && run_ == Run::kTakingInput;
  if (computes) run_ = Run::kGivingOutput;
  if (ended.endpoint == chip::kDataOut && run_ == Run::kNone) run_ = Run::kTakingInput;
  if (ended.endpoint == chip::kEventsIn) run_ = Run::kNone;
  return pace_.for_kilobyte * static_cast<int>(ended.moved) / 1000 +
         (computes ? pace_.to_compute : Time());
}

void Redirector::reply(const sim::SimCoral::Transfer& ended) {
  const int sent = ended.endpoint & kDirectionIn ? static_cast<int>(ended.moved) : 0;
  uint8_t* data = sent > 0 ? ended.data.data() : nullptr;
  const auto length = static_cast<uint16_t>(ended.moved);
  usb_redir_bulk_packet_header header{ended.endpoint, status_of(ended.status), length, 0,
                                      static_cast<uint16_t>(ended.moved >> 16)};
  usbredirparser_send_bulk_packet(parser_.get(), packets_[ended.id].id, &header, data, sent);
}

}  // namespace tpu::rig
