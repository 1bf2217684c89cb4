#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <iostream>

#include "app/common/own_files.h"
#include "app/tpuctl/cli/json.h"
#include "app/tpuctl/cli/save.h"
#include "app/tpuctl/cli/text.h"
#include "app/tpuctl/commands/commands.h"
#include "app/tpuctl/download/retrained.h"
#include "app/tpuctl/download/sources.h"
#include "models/store/installed.h"

namespace tpu::ctl {
namespace {

namespace fs = std::filesystem;
using store::CatalogueFile;
using store::Entry;

/// A download's progress on standard error: redrawn on a terminal, and in quarters in a log.
class ProgressLine {
 public:
  explicit ProgressLine(const CatalogueFile& file) : name_(file.name()), size_(file.size) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (terminal_ && shown_ != 0) std::fputs("\r\033[K", stderr);
  }

  void show(size_t received) noexcept {
    const auto percent = static_cast<int>(uint64_t{100} * received / size_);
    if (percent < shown_ + (terminal_ ? 1 : 25)) return;
    shown_ = percent;
    std::fprintf(stderr, terminal_ ? "\r%3d %% %.70s" : "%3d %% %s\n", percent, name_.c_str());
  }

 private:
  std::string name_;
  size_t size_;
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  int shown_ = 0;
};

struct Outcome {
  std::string_view status;  // "installed", "present" or "failed"
  std::string detail;       // where it came from, or why it did not
};

size_t installed_files(const Entry& entry) {
  return std::ranges::count_if(entry.files, [](const CatalogueFile& file) {
    return store::find_in(store::search_folders(), file).has_value();
  });
}

void print_catalogue(bool json) {
  Table rows = {{"NAME", "SIZE", "LICENCE", "INSTALLED", "WHAT"}};
  Json items = Json::array();
  for (const Entry& entry : store::catalogue()) {
    size_t size = 0;
    for (const CatalogueFile& file : entry.files) size += file.size;
    const size_t present = installed_files(entry);
    const bool installed = present == entry.files.size();
    rows.push_back({concat(entry.name), byte_count(size), concat(entry.licence),
                    installed ? "yes" : (present ? "partly" : "no"), concat(entry.summary)});
    items.push_back({{"name", entry.name},
                     {"bytes", size},
                     {"licence", entry.licence},
                     {"installed", installed},
                     {"summary", entry.summary}});
  }
  json ? print_json({{"entries", items}}) : print_table(rows);
}

class Fetch final : public Command {
 public:
  void declare(CLI::App& command) override {
    command.name("fetch")->description(
        "Install the firmware and models from the catalogue, hash-checked");
    command.footer(
        "Files go to $XDG_DATA_HOME/tpuinfer; as root, to /var/lib/tpuinfer, which the\n"
        "service can read; or to $TPUINFER_STORE if that is set.");
    command.add_option("NAME", names_, "Catalogue entries; with none, the default detector")
        ->type_name("");
    command.add_flag("--all", all_, "Install every entry");
    command.add_flag("--list", list_, "Show the catalogue, and install nothing");
    command
        .add_option("--from", mirror_,
                    "Look in this folder tree or web folder first (default: $TPUINFER_MIRROR)")
        ->type_name("DIR|URL");
    command.add_flag("--offline", offline_,
                     "Never go to the catalogue's URLs: use only the mirror");
    command.add_flag("--json", json_, "Report as JSON");
  }

  int run() override {
    if (list_) {
      print_catalogue(json_);
      return 0;
    }
    const std::vector<const Entry*> chosen = chosen_entries();
    open_sources();
    folder_ = make_store_folder();

    Json files = Json::array();
    std::vector<std::string> whole, incomplete;
    for (const Entry* entry : with_bases(chosen)) {
      bool complete = true;
      for (const CatalogueFile& file : entry->files) {
        const Outcome outcome = install(*entry, file);
        complete &= outcome.status != "failed";
        announce(file, outcome);
        files.push_back({{"entry", entry->name},
                         {"file", file.name()},
                         {"status", outcome.status},
                         {"detail", outcome.detail}});
      }
      (complete ? whole : incomplete).emplace_back(entry->name);
    }
    if (json_) print_json({{"folder", folder_.string()}, {"files", files}});
    if (!incomplete.empty()) {
      explain_failure(whole, incomplete);
      return 1;
    }
    if (!json_) print_table({{"Everything is in " + folder_.string()}});
    return 0;
  }

 private:
  /// The firmware always comes too, and last, so that a word about it ends the report.
  std::vector<const Entry*> chosen_entries() const {
    std::vector<const Entry*> named, chosen;
    for (const std::string& name : names_) named.push_back(&store::entry_named(name));
    if (named.empty()) named.push_back(&store::entry_named(store::kDefaultDetectorEntry));
    for (const Entry& entry : store::catalogue()) {
      const bool wanted = all_ || std::count(named.begin(), named.end(), &entry) != 0;
      if (wanted && entry.name != store::kFirmwareEntry) chosen.push_back(&entry);
    }
    chosen.push_back(&store::entry_named(store::kFirmwareEntry));
    return chosen;
  }

  /// A retrained model that is still to be built needs its base, here or in another folder.
  std::vector<const Entry*> with_bases(const std::vector<const Entry*>& chosen) const {
    const auto present = [&](const CatalogueFile& file) {
      return store::find_in({folder_}, file).has_value();
    };
    std::vector<const Entry*> entries;
    const auto add = [&](const Entry* entry) {
      if (std::ranges::count(entries, entry) == 0) entries.push_back(entry);
    };
    for (const Entry* entry : chosen) {
      if (!entry->base.empty() && !std::ranges::all_of(entry->files, present)) {
        const Entry& base = store::entry_named(entry->base);
        if (installed_files(base) < base.files.size()) add(&base);
      }
      add(entry);
    }
    return entries;
  }

  void open_sources() {
    if (mirror_.empty()) mirror_ = store::environment("TPUINFER_MIRROR");
    if (!mirror_.empty()) sources_.push_back(mirror_source(mirror_));
    if (!offline_) sources_.push_back(internet_source());
  }

  Outcome install(const Entry& entry, const CatalogueFile& file) const {
    const fs::path path = folder_ / file.name();
    if (store::read_if_matching(path, file)) return {"present", ""};
    std::vector<std::string> reasons;
    std::vector<Source> builder;
    if (!entry.base.empty()) builder.push_back(retrained_source(entry, own_data("differences")));
    for (const auto& source : builder.empty() ? sources_ : builder) {
      Obtained obtained;
      try {
        ProgressLine line(file);
        obtained = source(file, [&line](size_t received) { line.show(received); });
      } catch (const Error& error) {
        reasons.emplace_back(error.what());
        continue;
      }
      save_file(path, obtained.content);
      return {"installed", "from " + obtained.origin};
    }
    if (offline_ && builder.empty()) reasons.emplace_back("--offline forbids the internet");
    return {"failed", join(reasons, "; ")};
  }

  void announce(const CatalogueFile& file, const Outcome& outcome) const {
    if (outcome.status == "failed") return print_error(concat(file.name(), ": ", outcome.detail));
    if (json_) return;
    print_table({{concat(outcome.status, " ", file.name(), " (", byte_count(file.size), ") ",
                         outcome.detail)}});
    std::cout.flush();
  }

  void explain_failure(const std::vector<std::string>& whole,
                       const std::vector<std::string>& incomplete) const {
    if (!whole.empty())
      print_error(concat("installed in ", folder_.string(), ": ", join(whole, ", ")));
    const bool only_firmware = incomplete.front() == store::kFirmwareEntry;
    print_error(concat(
        "not installed: ", join(incomplete, ", "),
        only_firmware ? ", which a real Coral needs, but --backend sim and cpu do not" : ""));
    print_error(concat("run `tpuctl fetch ", join(incomplete, " "), "` again ",
                       offline_ ? "without --offline" : "with a working network",
                       ", or with --from and a folder that has the files"));
  }

  std::vector<std::string> names_;
  std::string mirror_;
  bool all_ = false, list_ = false, offline_ = false, json_ = false;
  std::vector<Source> sources_;
  fs::path folder_;
};

}  // namespace

std::unique_ptr<Command> fetch_command() { return std::make_unique<Fetch>(); }

}  // namespace tpu::ctl
