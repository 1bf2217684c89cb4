// A run's journal, from which all of its other text files can be made again. It is JSON Lines, and
// is only ever added to. docs/sightings.md describes the lines.
#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "app/drone-feed/search/sighting.h"

namespace tpu::feed {

inline constexpr const char* kJournalFile = "journal.jsonl";
/// The last line, once the map files hold all that is before it.
inline constexpr std::string_view kJournalEnd = "{\"end\":true}\n";

nlohmann::ordered_json journal_entry(const Sighting& sighting);
std::string journal_heading(const RunRecord& run);
std::string journal_membership(Membership membership, int run);
std::string journal_lines(const RunRecord& changes);
std::string journal_clock_step(UtcTime::duration step);

/// Whether the file is a journal of any version, however damaged.
bool is_journal(const std::filesystem::path& file);
bool journal_ends_with(const std::filesystem::path& file, std::string_view text);
/// Throws Error for a newer version.
void check_journal_version(const std::filesystem::path& file);

enum class Extent {
  kWhole,
  kOpening,  // enough to say when the run began
  kOutline,  // its first line, its membership and the end of its path
};
/// Whether a program is adding to it.
bool is_being_written(const std::filesystem::path& file);

/// Passes over lines that are damaged. Throws Error.
RunRecord read_journal(const std::filesystem::path& file, Extent extent = Extent::kWhole);

}  // namespace tpu::feed
