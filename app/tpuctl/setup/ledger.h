// What setup has done to a card, which lets it run again and be undone without losing later edits.
#pragma once

#include <deque>

#include "app/common/json.h"
#include "app/tpuctl/cli/text.h"
#include "app/tpuctl/setup/card.h"

namespace tpu::ctl {

struct Change {
  std::filesystem::path path;
  Form form;
  Content original;  // the file without what setup did to it, and with the user's edits
  Content present;
  Content wanted;
  bool has_own_edits = false;  // that `original` cannot hold, so the file is set aside

  bool is_due() const { return wanted != present; }
};

/// At first it wants every file as it would be without setup. Its functions throw Error.
class Ledger {
 public:
  explicit Ledger(const Card& card);

  bool exists() const { return exists_; }
  /// It stays valid. Files are written in the order in which they were first asked for.
  Change& change(const std::filesystem::path& path, Form form);
  /// Kept from run to run, where only root can read it.
  Json& notes() { return notes_; }

  /// Empty if nothing is to change.
  Table describe() const;
  void carry_out() const;
  /// After carrying out what it wanted at first, this leaves no trace.
  void forget() const;

 private:
  void save() const;

  const Card& card_;
  bool exists_ = false;
  std::deque<Change> changes_;
  std::vector<std::string> new_folders_;
  Json notes_ = Json::object();
};

}  // namespace tpu::ctl
