#include "app/drone-feed/flight/msp/flight_controller.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

namespace tpu::msp {
namespace {

using namespace std::chrono;
using Payload = std::span<const uint8_t>;

constexpr std::string_view kBetaflight = "BTFL", kInav = "INAV";
constexpr int kFirstWithCustomMessages = 147, kFirstToMuteBeeper = 148;
constexpr uint8_t kFirstCustomMessage = 7;
constexpr size_t kOsdLetters = 16;
/// Positions are the receiver's own, which no filter brings up to date.
constexpr double kReceiverLag = 0.15;
constexpr double kSlowestFlight = 1;  // metres a second
/// Betaflight gives the dilution in three dimensions, which is about this many times that in two.
constexpr double kDilutionIn3d = 1.6;

/// The caller has checked the length.
template <class Field>
Field field_at(Payload payload, size_t offset) {
  Field value;
  std::memcpy(&value, &payload[offset], sizeof value);
  return value;
}

/// INAV counts seconds, and Betaflight gives a date.
UtcTime read_clock(Payload payload) {
  if (payload.size() == 6) {
    return sys_seconds(seconds(field_at<uint32_t>(payload, 0))) +
           milliseconds(field_at<uint16_t>(payload, 4));
  }
  if (payload.size() < 9) return {};
  const year_month_day date{year(field_at<int16_t>(payload, 0)), month(payload[2]),
                            day(payload[3])};
  if (!date.ok()) return {};
  return sys_days(date) + seconds(payload[4] * 3600 + payload[5] * 60 + payload[6]) +
         milliseconds(field_at<uint16_t>(payload, 7));
}

/// Betaflight's reasons not to arm follow a list of modes, whose length varies.
std::optional<bool> has_radio(Payload status) {
  constexpr size_t kModesLength = 15;
  constexpr uint8_t kNoRadio = 1 << 2;
  if (status.size() <= kModesLength) return std::nullopt;
  const size_t reasons = kModesLength + 1 + (status[kModesLength] & 0xf) + 1;
  if (status.size() <= reasons) return std::nullopt;
  return (status[reasons] & kNoRadio) == 0;
}

/// The OSD's font has symbols in place of small letters and all beyond ASCII, and '#' and '$' could
/// begin a command. What is too long loses the end of its label, and keeps the distance and bearing
/// that follow that.
std::string osd_text(std::string_view text) {
  std::string shown;
  for (const uint8_t byte : text) {
    if ((byte & 0xc0) == 0x80) continue;
    const int capital = byte >= 'a' && byte <= 'z' ? byte - 'a' + 'A' : byte;
    const bool is_plain = capital >= ' ' && capital <= '_' && capital != '#' && capital != '$';
    shown += is_plain ? static_cast<char>(capital) : '?';
  }
  constexpr size_t kShortestLabel = 3;
  const size_t figure = shown.find_first_of("0123456789");
  const size_t label = figure == std::string::npos ? figure : shown.rfind(' ', figure);
  if (shown.size() > kOsdLetters && label != std::string::npos && label > kShortestLabel) {
    const size_t excess = std::min(shown.size() - kOsdLetters, label - kShortestLabel);
    shown.erase(label - excess, excess);
  }
  // Betaflight shows an empty message as "CUSTOM_MSG1".
  if (shown.empty() || shown.size() == 2) shown += ' ';  // and a length of 2 is a console key
  return shown.substr(0, kOsdLetters);
}

}  // namespace

// The firmware answers one request each 10 ms, so at most four go together, the attitude first.
std::vector<uint8_t> FlightController::poll(Time now) {
  constexpr Command kSeldom[] = {Command::kApiVersion, Command::kClock, Command::kBattery};
  if (is_without(kFirstToMuteBeeper)) guard_.take_status(false, now);
  if (!guard_.may_ask(now)) {
    polls_ = 0;
    is_in_step_ = false;
    return {};
  }
  std::vector<uint8_t> bytes;
  const auto ask = [&bytes](Command command) {
    for (const uint8_t byte : request(command)) bytes.push_back(byte);
  };
  const unsigned turn = polls_++;
  ask(Command::kAttitude);
  if (turn % 2 == 0) {
    ask(Command::kAltitude);
    ask(Command::kStatus);
    ask(Command::kGps);
  } else if (needs_channels_) {
    ask(Command::kChannels);
  }
  if (turn % 4 == 1) ask(kSeldom[turn / 4 % std::size(kSeldom)]);
  // This command's number is a console key, so it goes only to one that is following our requests.
  if (turn % 2 == 1 && std::exchange(is_in_step_, false) && firmware_.empty()) {
    ask(Command::kFirmware);
  }
  return bytes;
}

bool FlightController::receive(Payload bytes, Time arrival) {
  bool answered = false;
  parser_.feed(bytes, [&](const Reply& reply) {
    answered = is_in_step_ = true;
    handle(reply, arrival);
  });
  return answered;
}

void FlightController::handle(const Reply& reply, Time arrival) {
  const Payload payload = reply.payload;
  const auto is = [&](Command command, size_t least) {
    return reply.command == command && payload.size() >= least;
  };
  if (is(Command::kAttitude, 6)) {
    // Both firmwares count pitch downwards, and cut the heading to whole degrees.
    const auto [roll, pitch, yaw] = field_at<std::array<int16_t, 3>>(payload, 0);
    on_reading_(arrival, reading::Attitude{{roll / 10.0, pitch / -10.0, yaw + 0.5}});
  } else if (is(Command::kAltitude, 6)) {
    const Height height{arrival, field_at<int32_t>(payload, 0) / 1e2,
                        field_at<int16_t>(payload, 4) / 1e2};
    if (firmware_ == kInav) {
      height_ = height;
    } else if (is_armed_) {
      unchecked_height_ = height;
    }
  } else if (is(Command::kStatus, 10)) {
    handle_status(payload, arrival);
  } else if (is(Command::kGps, 16)) {
    handle_gps(payload, arrival);
  } else if (is(Command::kChannels, 2)) {
    reading::Channels channels;
    std::memcpy(channels.pulses.data(), payload.data(),
                std::min(payload.size(), sizeof channels.pulses));
    on_reading_(arrival, channels);
  } else if (is(Command::kBattery, 1) && payload[0] != 0) {
    const double volts =
        payload.size() >= 9 ? field_at<uint16_t>(payload, 7) / 1e2 : payload[0] / 10.0;
    on_reading_(arrival, reading::Battery{volts});
  } else if (is(Command::kClock, 6) && is_real(read_clock(payload))) {
    on_reading_(arrival, reading::Clock{read_clock(payload)});
  } else if (is(Command::kFirmware, 4)) {
    firmware_.assign(payload.begin(), payload.begin() + 4);
  } else if (is(Command::kApiVersion, 3)) {
    const int before = std::exchange(api_version_, payload[1] * 100 + payload[2]);
    if (before != 0 && before != api_version_) firmware_.clear();
  }
}

// Disarmed, Betaflight gives the height above the sea, so one counts only if it came between two
// reports of being armed.
void FlightController::handle_status(Payload payload, Time arrival) {
  is_armed_ = (payload[6] & 1) != 0;
  if (!is_armed_) {
    height_ = {arrival, 0, 0};
  } else if (firmware_ != kInav) {
    height_ = unchecked_height_;
  }
  unchecked_height_.reset();
  if (const std::optional<bool> radio = has_radio(payload); radio || is_armed_) {
    guard_.take_status(!is_armed_ && radio == false, arrival);
  }
  on_reading_(arrival, reading::Landed{!is_armed_});
}

void FlightController::handle_gps(Payload payload, Time arrival) {
  // INAV's 1 is a fix in two dimensions. Betaflight sends a flag.
  const bool betaflight = firmware_ == kBetaflight;
  reading::Gps gps{
      .has_fix = payload[0] >= (betaflight ? 1 : 2), .satellites = payload[1], .lag = kReceiverLag};
  if (const int dilution = payload.size() >= 18 ? field_at<uint16_t>(payload, 16) : 0) {
    gps.dilution = dilution / 1e2 / (betaflight ? kDilutionIn3d : 1);
  }
  on_reading_(arrival, gps);

  const vision::Place place{field_at<int32_t>(payload, 2) / 1e7,
                            field_at<int32_t>(payload, 6) / 1e7};
  if (!gps.has_fix || !reading::is_real(place) || !height_ || arrival - height_->time > 1s) return;
  const double speed = field_at<uint16_t>(payload, 12) / 1e2;
  const double course = field_at<uint16_t>(payload, 14) / 10.0 * vision::kDegree;
  // A receiver that is slower than our polling gives each position more than once.
  const bool is_repeat =
      place.latitude == last_place_.latitude && place.longitude == last_place_.longitude;
  if (is_repeat && speed > kSlowestFlight) return;
  last_place_ = place;
  on_reading_(arrival, reading::Position{.place = place,
                                         .height = height_->metres,
                                         .altitude = 1.0 * field_at<int16_t>(payload, 10),
                                         .velocity = {speed * std::cos(course),
                                                      speed * std::sin(course), -height_->climb}});
}

bool FlightController::is_without(int api_version) const {
  return !firmware_.empty() && api_version_ != 0 &&
         (firmware_ != kBetaflight || api_version_ < api_version);
}

bool FlightController::lacks_custom_messages() const {
  return is_without(kFirstWithCustomMessages);
}

std::vector<uint8_t> FlightController::show(std::string_view text) const {
  if (firmware_ != kBetaflight || api_version_ < kFirstWithCustomMessages) return {};
  const std::string shown = osd_text(text);
  std::vector<uint8_t> payload = {kFirstCustomMessage, static_cast<uint8_t>(shown.size())};
  for (const char letter : shown) payload.push_back(letter);
  return request(Command::kSetText, payload);
}

}  // namespace tpu::msp
