// The files of the system that is being set up. Nothing outside its root is touched, and a power
// cut leaves each file either as it was or whole. Every function throws Error.
#pragma once

#include <optional>

#include "app/common/computer.h"

namespace tpu::ctl {

/// A file's text or a link's target; nothing if it does not exist.
using Content = std::optional<std::string>;

/// Each is compared in its own way, and has its own permissions.
enum class Form {
  kBootLines,
  kKernelWords,
  kConfiguration,  // for root and the service
  kSecret,         // for root alone
  kLink,
};

class Card {
 public:
  explicit Card(const std::filesystem::path& root);

  const Computer& computer() const { return computer_; }
  bool is_running() const { return computer_.root == "/"; }
  /// Where a path of that system is here. It refuses one that a link leads out of the root.
  std::filesystem::path place_of(const std::filesystem::path& path, Form form) const;

  Content read(const std::filesystem::path& path, Form form) const;
  /// It is on the card when this returns. With no content, the file is removed.
  void write(const std::filesystem::path& path, Form form, const Content& content) const;

 private:
  Computer computer_;
};

}  // namespace tpu::ctl
