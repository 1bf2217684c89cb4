#include "app/tpuctl/setup/ledger.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "app/common/service.h"
#include "app/tpuctl/cli/signals.h"
#include "app/tpuctl/setup/boot_files.h"
#include "app/tpuctl/setup/toml_text.h"
#include "plugins/settings/setting.h"
#include "plugins/vision/text.h"

namespace tpu::ctl {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLedgerFile = "/var/lib/tpuinfer/setup.json";
constexpr int kLedgerVersion = 1;

/// Beside the file, so that a card that will not boot can be mended on any computer.
fs::path backup_of(const Change& change) { return fs::path(change.path) += ".before-tpuinfer"; }

fs::path aside_of(const Change& change) {
  return fs::path(kServiceConfiguration).replace_filename(change.path.filename()) += ".edited";
}

bool is_backed_up(const Change& change) {
  return change.form != Form::kLink && change.original && change.wanted != change.original;
}

bool is_set_aside(const Change& change) { return change.has_own_edits && change.is_due(); }

// A file need not be UTF-8, as JSON must, so each byte is stored as the character of its number.
Json stored(const Content& content) {
  if (!content) return nullptr;
  std::string text;
  for (const uint8_t byte : *content) {
    if (byte >= 0x80) text += static_cast<char>(0xC0 | byte >> 6);
    text += static_cast<char>(byte >= 0x80 ? byte & 0xBF : byte);
  }
  return text;
}

Content restored(const Json& value) {
  if (value.is_null()) return std::nullopt;
  std::string bytes;
  uint8_t lead = 0;
  for (const uint8_t byte : value.get<std::string>()) {
    if (byte < 0xC0) bytes += static_cast<char>(byte < 0x80 ? byte : lead << 6 | (byte & 0x3F));
    lead = byte;
  }
  return bytes;
}

/// The file as it is now, without the change.
Content without_change(const Change& change, const std::string& edited) {
  const std::string original = change.original.value_or(""), written = change.wanted.value_or("");
  if (change.form == Form::kBootLines) return take_back_boot_lines(original, written, edited);
  if (change.form == Form::kKernelWords) {
    return with_kernel_words(
        edited, take_back(kernel_words(original), kernel_words(written), kernel_words(edited)));
  }
  const auto values = [&](const std::string& text) { return toml_values(text, change.path); };
  return with_toml_values(edited, follow_changes(values(edited), values(written),
                                                 values(change.original.value_or("version = 1"))));
}

/// Makes a change of the last run into the one that undoes it.
void reverse(Change& change, const Content& now) {
  // The power may have failed before the change was made.
  const bool is_edited = now != change.wanted && now != change.present;
  if (change.form == Form::kSecret) {
    change.has_own_edits = now && (change.has_own_edits || is_edited);
  } else if (is_edited && (!now || change.form == Form::kLink)) {
    change.original = now;
  } else if (is_edited) {
    try {
      change.original = without_change(change, *now);
    } catch (const Error&) {
      change.has_own_edits = true;
    }
  }
  change.present = now;
  change.wanted = change.original;
}

Pieces pieces_of(const Content& content, Form form) {
  if (form == Form::kKernelWords) return kernel_words(content.value_or(""));
  const std::string text = content.value_or("");
  Pieces lines;
  for (const std::string_view line : vision::split(text, "\r\n")) {
    if (!line.starts_with('#')) lines.emplace_back(line);
  }
  return lines;
}

}  // namespace

Ledger::Ledger(const Card& card) : card_(card) {
  const Content text = card.read(kLedgerFile, Form::kSecret);
  if (!text) return;
  exists_ = true;
  const std::string file = card.computer().locate(kLedgerFile);
  try {
    const Json ledger = Json::parse(*text);
    if (ledger.at("version") != kLedgerVersion) refuse("a later tpuctl wrote ", file, "; use that");
    notes_.update(ledger.at("notes"));
    ledger.at("new_folders").get_to(new_folders_);
    for (const Json& one : ledger.at("changes")) {
      changes_.push_back({one.at("path").get<std::string>(), one.at("form").get<Form>(),
                          restored(one.at("original")), restored(one.at("replaced")),
                          restored(one.at("written")),
                          one.at("form") == Form::kSecret && one.at("edited").get<bool>()});
    }
  } catch (const Json::exception&) {
    refuse(file, " is damaged; delete it, and put back the files that end in .before-tpuinfer");
  }
  for (Change& one : changes_) reverse(one, card.read(one.path, one.form));
}

Change& Ledger::change(const fs::path& path, Form form) {
  const auto known = std::ranges::find(changes_, path, &Change::path);
  if (known != changes_.end()) return *known;
  const Content present = card_.read(path, form);
  return changes_.emplace_back(Change{path, form, present, present, present});
}

Table Ledger::describe() const {
  Table rows;
  for (const Change& one : changes_) {
    if (!one.is_due()) continue;
    const std::string fate = !one.wanted ? " is removed" : !one.present ? " is new" : " changes";
    const fs::path copy = is_set_aside(one)   ? aside_of(one)
                          : is_backed_up(one) ? backup_of(one)
                                              : "";
    rows.push_back({concat(card_.computer().locate(one.path).string(), fate,
                           copy.empty() ? "" : ", with a copy in ", copy.string())});
    if (!one.wanted) continue;
    for (const std::string& line :
         differences(pieces_of(one.present, one.form), pieces_of(one.wanted, one.form))) {
      rows.push_back({"    " + line});
    }
  }
  return rows;
}

void Ledger::save() const {
  Json changes = Json::array();
  std::set<std::string> folders(new_folders_.begin(), new_folders_.end());
  const auto note_folders = [&](fs::path path) {
    while (!card_.computer().has(path = path.parent_path())) folders.insert(path);
  };
  note_folders(kLedgerFile);
  for (const Change& one : changes_) {
    if (one.wanted) note_folders(one.path);
    changes.push_back({{"path", one.path.string()},
                       {"form", one.form},
                       {"original", stored(one.original)},
                       {"replaced", stored(one.present)},
                       {"written", stored(one.wanted)},
                       {"edited", one.has_own_edits}});
  }
  const Json ledger = {{"version", kLedgerVersion},
                       {"notes", notes_},
                       {"new_folders", folders},
                       {"changes", changes}};
  card_.write(kLedgerFile, Form::kSecret, ledger.dump(1) + '\n');
}

// The ledger goes first, so that it knows of whatever has been done when the power fails.
void Ledger::carry_out() const {
  const PostponedSignals postponed;
  save();
  for (const Change& one : changes_) {
    if (is_set_aside(one)) card_.write(aside_of(one), Form::kSecret, one.present);
    if (is_backed_up(one)) card_.write(backup_of(one), one.form, one.original);
    card_.write(one.path, one.form, one.wanted);
    if (!is_backed_up(one)) card_.write(backup_of(one), one.form, std::nullopt);
  }
}

void Ledger::forget() const {
  card_.write(kLedgerFile, Form::kSecret, std::nullopt);
  // The deepest come last, and one that is not empty stays.
  std::for_each(new_folders_.rbegin(), new_folders_.rend(), [&](const std::string& folder) {
    rmdir(card_.place_of(folder, Form::kLink).c_str());
  });
}

}  // namespace tpu::ctl
