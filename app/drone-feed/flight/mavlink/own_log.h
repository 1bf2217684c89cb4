// The .tlog beside a segment of the recording. It holds readings, whichever link they came from, as
// one plain autopilot would send them, each stamped with when it was measured. Its first packet is
// of the segment's first frame.
//
// What MAVLink has no field for is in notes: NAMED_VALUE_FLOAT from the camera, each of which holds
// until it is repeated. The first is "tpu_log", the format's version. Terrain is cut into
// ENCAPSULATED_DATA, after a note of its size.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "app/drone-feed/flight/mavlink/readings.h"

namespace tpu::mavlink {

/// By names of up to ten letters.
using Notes = std::map<std::string, float, std::less<>>;

/// 0 if there is no such note.
double note_of(const Notes& notes, std::string_view name);

class OwnLogWriter {
 public:
  using Time = std::chrono::nanoseconds;

  /// The first frame has that time on the readings' clock, and that one in UTC.
  OwnLogWriter(Time start, UtcTime utc, const Notes& notes);

  /// In the order of their times.
  void add(Time time, const reading::Reading& reading);
  /// Adds a heartbeat if one is due, which keeps the log's clock going through a silence.
  void advance_to(Time time);
  /// The bytes since the last call.
  std::string take() { return std::exchange(bytes_, {}); }

 private:
  void put(Packet packet);
  void note(std::string_view name, double value);
  void note_change(std::string_view name, double value);
  void put_terrain(const vision::Terrain& terrain);

  const Time start_;
  const UtcTime utc_;
  Time now_ = start_, next_beat_ = start_;
  Notes notes_;
  std::array<uint8_t, 2> sequences_{};  // the autopilot's and the camera's
  std::string bytes_;
};

class OwnLogReader {
 public:
  using Time = std::chrono::nanoseconds;

  /// Nothing unless such a log begins with that packet. Throws Error if it is of a later version.
  static std::optional<OwnLogReader> open(const Packet& first);

  void handle(const Packet& packet, Time time, const reading::Handler& on_reading);
  const Notes& notes() const { return notes_; }
  /// Of the segment's first frame, since the program that recorded it started.
  std::chrono::milliseconds start() const { return start_; }

 private:
  void complete(reading::Reading& reading) const;
  std::optional<reading::Tiles> gather_terrain(const EncapsulatedData& piece);

  std::chrono::milliseconds start_{0};
  Notes notes_;
  std::vector<uint8_t> terrain_;
};

}  // namespace tpu::mavlink
