#include "app/drone-feed/flight/mavlink/own_log.h"

#include <algorithm>

#include "app/drone-feed/flight/mavlink/messages.h"
#include "app/drone-feed/flight/mavlink/writing.h"
#include "tpuinfer/error.h"

namespace tpu::mavlink {
namespace {

using namespace std::chrono_literals;

constexpr Address kOwnCamera{1, 100};
constexpr int kLogVersion = 1;
constexpr size_t kPieceBytes = sizeof(EncapsulatedData::data);
constexpr std::string_view kVersionNote = "tpu_log", kTerrainNote = "tile_bytes",
                           kCrowdNote = "crowded";

std::string name_of(const NamedValueFloat& note) {
  const auto name = note.name;
  return {name.begin(), std::ranges::find(name, '\0')};
}

/// Calls `visit(name, field)` for each field that the reading's message leaves out.
void for_each_noted(auto& reading, const auto& visit) {
  if (auto* position = std::get_if<reading::Position>(&reading)) {
    visit("has_height", position->has_height);
    visit("hgt_doubt", position->height_doubt);
    visit("drift", position->drift);
  } else if (auto* attitude = std::get_if<reading::Attitude>(&reading)) {
    visit("tailsitter", attitude->may_be_turned);
  } else if (auto* gimbal = std::get_if<reading::Gimbal>(&reading)) {
    visit("gmb_seems", gimbal->frame);
  } else if (auto* gps = std::get_if<reading::Gps>(&reading)) {
    visit("gps_lag", gps->lag);
  } else if (auto* home = std::get_if<reading::Home>(&reading)) {
    visit("home_guess", home->is_guess);
  }
}

}  // namespace

double note_of(const Notes& notes, std::string_view name) {
  const auto found = notes.find(name);
  return found == notes.end() ? 0 : found->second;
}

OwnLogWriter::OwnLogWriter(Time start, UtcTime utc, const Notes& notes) : start_(start), utc_(utc) {
  note(kVersionNote, kLogVersion);
  for (const auto& [name, value] : notes) note(name, value);
  advance_to(start);
}

void OwnLogWriter::put(Packet packet) {
  packet.sequence = sequences_[packet.sender == kOwnCamera]++;
  const std::vector<uint8_t> entry =
      log_entry(utc_ + round<UtcTime::duration>(now_ - start_), packet);
  bytes_.append(entry.begin(), entry.end());
}

void OwnLogWriter::note(std::string_view name, double value) {
  Text<sizeof(NamedValueFloat::name)> letters{};
  name.copy(letters.data(), letters.size());
  put(pack(NamedValueFloat{static_cast<uint32_t>(now_ / 1ms), static_cast<float>(value), letters},
           kOwnCamera));
}

void OwnLogWriter::note_change(std::string_view name, double value) {
  if (note_of(notes_, name) == static_cast<float>(value)) return;
  note(name, notes_[std::string(name)] = static_cast<float>(value));
}

void OwnLogWriter::advance_to(Time time) {
  for (; next_beat_ <= time; next_beat_ += 1s) {
    now_ = std::max(now_, next_beat_);
    Packet beat = heartbeat(true);
    beat.sender = kOwnCamera;
    put(beat);
  }
  now_ = std::max(now_, time);
}

void OwnLogWriter::put_terrain(const vision::Terrain& terrain) {
  const std::vector<uint8_t> bytes = terrain.bytes();
  note(kTerrainNote, static_cast<double>(bytes.size()));
  for (size_t at = 0; at == 0 || at < bytes.size(); at += kPieceBytes) {
    std::array<uint8_t, kPieceBytes> data{};
    std::copy_n(bytes.data() + at, std::min(kPieceBytes, bytes.size() - at), data.begin());
    put(pack(EncapsulatedData{static_cast<uint16_t>(at / kPieceBytes), data}, kOwnCamera));
  }
}

void OwnLogWriter::add(Time time, const reading::Reading& reading) {
  advance_to(time);
  if (const auto* tiles = std::get_if<reading::Tiles>(&reading))
    return put_terrain(*tiles->terrain);
  if (const auto* crowd = std::get_if<reading::Crowd>(&reading)) {
    return note_change(kCrowdNote, crowd->is_crowded);
  }
  for_each_noted(reading, [this](std::string_view name, auto field) {
    note_change(name, static_cast<double>(field));
  });
  put(write_report(reading, floor<std::chrono::milliseconds>(now_)));
}

std::optional<OwnLogReader> OwnLogReader::open(const Packet& first) {
  const auto note = first.as<NamedValueFloat>();
  if (!note || name_of(*note) != kVersionNote) return std::nullopt;
  if (note->value != kLogVersion) {
    fail(ErrorCode::kUnsupported, "a later drone-feed wrote its log. Upgrade this one");
  }
  OwnLogReader reader;
  reader.start_ = std::chrono::milliseconds(uint32_t{note->time_boot_ms});
  return reader;
}

void OwnLogReader::handle(const Packet& packet, Time time, const reading::Handler& on_reading) {
  if (const auto note = packet.as<NamedValueFloat>(); note && std::isfinite(note->value)) {
    const std::string name = name_of(*note);
    notes_[name] = note->value;
    if (name == kCrowdNote) on_reading(time, reading::Crowd{note->value != 0});
  } else if (const auto piece = packet.as<EncapsulatedData>()) {
    if (const auto tiles = gather_terrain(*piece)) on_reading(time, *tiles);
  } else if (is_autopilot_heartbeat(packet)) {
    on_reading(time, reading::Landed{packet.as<Heartbeat>()->base_mode == 0});
  } else if (std::optional<Report> report = read_report(packet)) {
    complete(report->reading);
    on_reading(time, report->reading);
  }
}

void OwnLogReader::complete(reading::Reading& reading) const {
  for_each_noted(reading, [this]<class Field>(std::string_view name, Field& field) {
    const double value = note_of(notes_, name);
    if constexpr (std::is_enum_v<Field>) {
      field = static_cast<Field>(std::clamp(value, 0.0, static_cast<double>(Field::kEither)));
    } else {
      field = static_cast<Field>(value);
    }
  });
}

// Until all of it has come, it is as if the tiles were missing.
std::optional<reading::Tiles> OwnLogReader::gather_terrain(const EncapsulatedData& piece) {
  if (piece.seqnr == 0) terrain_.clear();
  if (terrain_.size() != piece.seqnr * kPieceBytes) return std::nullopt;
  const auto data = piece.data;
  terrain_.insert(terrain_.end(), data.begin(), data.end());
  const double size = note_of(notes_, kTerrainNote);
  std::optional<vision::Terrain> terrain;
  if (size >= 0 && static_cast<double>(terrain_.size()) >= size) {
    terrain = vision::Terrain::parse(std::span(terrain_).first(static_cast<size_t>(size)));
  }
  if (!terrain && piece.seqnr > 0) return std::nullopt;
  return reading::Tiles{
      std::make_shared<vision::Terrain>(std::move(terrain).value_or(vision::Terrain({})))};
}

}  // namespace tpu::mavlink
