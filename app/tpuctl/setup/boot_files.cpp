#include "app/tpuctl/setup/boot_files.h"

#include <algorithm>

#include "app/common/join.h"
#include "plugins/vision/text.h"
#include "tpuinfer/error.h"

namespace tpu::ctl {
namespace {

constexpr std::string_view kHeading = "# Added by tpuctl setup, whose --undo takes it out again.";
constexpr std::string_view kDisplayOverlay = "dtoverlay=vc4-kms-v3d";
constexpr std::string_view kCompositeMode = "video=Composite-1:";

std::string_view statement_of(std::string_view line) {
  return vision::trim(line.substr(0, line.find_first_of("#\r")));
}

/// Calls `visit` for each line that is not in a section for other boards, or for none. What else a
/// section may depend on, such as a pin or a screen, is taken to hold.
void for_lines_in_force(Pieces& lines, const Board& board, const auto& visit) {
  bool is_for_board = true, is_for_none = false;
  for (std::string& line : lines) {
    const std::string statement = vision::lower_case(statement_of(line));
    if (statement.starts_with('[')) {
      const std::string filter = statement.substr(1, statement.find(']') - 1);
      if (filter == "all") is_for_board = true;
      if (filter.starts_with("pi") || filter.starts_with("cm")) {
        is_for_board = std::ranges::count(vision::split(board.filters, " "), filter) > 0;
      }
      is_for_none = filter == "none" || filter == "tryboot" || (is_for_none && filter != "all");
    } else if (is_for_board && !is_for_none && !statement.empty()) {
      visit(line);
    }
  }
}

/// The last one counts. Empty if there is none.
std::string last_starting(const Pieces& pieces, std::string_view start) {
  const auto found = std::find_if(pieces.rbegin(), pieces.rend(), [&](const std::string& piece) {
    return piece.starts_with(start);
  });
  return found == pieces.rend() ? "" : *found;
}

std::string_view kernel_line(std::string_view cmdline) {
  while (!cmdline.empty()) {
    const std::string_view line = vision::take_until(cmdline, "\r\n");
    if (!line.starts_with('#') && line.find("root=") != line.npos) return line;
  }
  return {};
}

bool is_serial_console(const std::string& word) {
  for (const char* port : {"serial0", "ttyAMA0", "ttyS0"}) {
    if (word.starts_with(concat("console=", port))) return true;
  }
  return false;
}

}  // namespace

Pieces lines_in_force(std::string_view config, const Board& board) {
  Pieces lines = lines_of(config), in_force;
  for_lines_in_force(lines, board,
                     [&](const std::string& line) { in_force.emplace_back(statement_of(line)); });
  return in_force;
}

std::string with_composite(std::string_view config, const Board& board) {
  Pieces lines = lines_of(config);
  for_lines_in_force(lines, board, [](std::string& line) {
    // The firmware's own display driver has no composite output that kmssink can use.
    const std::string loads = vision::replace_all(statement_of(line), "vc4-fkms-", "vc4-kms-");
    if (!loads.starts_with(kDisplayOverlay)) return;
    Pieces parts;
    for (const std::string_view part : vision::split(loads, ",")) {
      if (part != "nocomposite" && !part.starts_with("composite=")) parts.emplace_back(part);
    }
    if (std::ranges::count(parts, "composite") == 0) parts.emplace_back("composite");
    line = vision::replace_all(line, statement_of(line), join(parts, ","));
  });
  return lines == lines_of(config) ? std::string(config) : text_of(lines, config);
}

std::string with_boot_lines(std::string_view config, const Pieces& in_force, const Board& board,
                            BootNeeds needs) {
  Pieces added;
  const auto has = [&](std::string_view start) { return !last_starting(in_force, start).empty(); };
  const auto set = [&](const std::string& name, const char* value) {
    if (last_starting(in_force, name + '=') != name + '=' + value)
      added.push_back(name + '=' + value);
  };
  if (needs.uart && board.is_pi_5()) {
    set("dtparam=uart0", "on");
  } else if (needs.uart) {
    set("enable_uart", "1");
    // The pins would otherwise get the mini UART, whose buffer holds 8 bytes.
    if (board.has_radio && !has("dtoverlay=disable-bt") && !has("dtoverlay=miniuart-bt")) {
      added.emplace_back("dtoverlay=disable-bt");
    }
  }
  if (needs.composite) {
    if (!has(kDisplayOverlay)) added.push_back(concat(kDisplayOverlay, ",composite"));
    if (board.profile == "pi-4" || board.is_pi_5() || has("enable_tvout="))
      set("enable_tvout", "1");
  }
  if (added.empty()) return std::string(config);
  Pieces lines = lines_of(config);
  lines.insert(lines.end(), {std::string(kHeading), "[all]"});
  lines.insert(lines.end(), added.begin(), added.end());
  return text_of(lines, config);
}

std::string take_back_boot_lines(std::string_view original, std::string_view written,
                                 std::string_view edited) {
  const auto without = [&](const Pieces& before) {
    return take_back(before, lines_of(written), lines_of(edited));
  };
  Pieces before = lines_of(original);
  const Pieces plain = without(before);
  before.emplace_back("[all]");
  const Pieces with_filter = without(before);
  // What the user added below our lines may rely on our [all], to end an earlier section.
  const Board no_board;
  const bool needs_filter = lines_in_force(text_of(plain, ""), no_board) !=
                            lines_in_force(text_of(with_filter, ""), no_board);
  return text_of(needs_filter ? with_filter : plain, edited);
}

Pieces kernel_words(std::string_view cmdline) {
  // A byte-order mark is dropped, as it would spoil whichever word came to be first.
  const std::string line = vision::replace_all(kernel_line(cmdline), vision::kByteOrderMark, "");
  const std::vector<std::string_view> words = vision::split(line, " \t");
  return {words.begin(), words.end()};
}

std::string with_kernel_words(std::string_view cmdline, const Pieces& words) {
  if (words == kernel_words(cmdline)) return std::string(cmdline);
  const std::string_view line = kernel_line(cmdline);
  return std::string(cmdline).replace(line.data() - cmdline.data(), line.size(), join(words, " "));
}

Pieces words_for(Pieces words, BootNeeds needs) {
  // What follows "--" is for init.
  const auto add = [&](const std::string& word) {
    words.insert(std::ranges::find(words, "--"), word);
  };
  if (needs.uart) {
    std::erase_if(words, is_serial_console);
    // With no console named, the kernel would take the serial port.
    if (last_starting(words, "console=").empty()) add("console=tty1");
  }
  if (needs.composite && last_starting(words, kCompositeMode).empty()) {
    add(concat(kCompositeMode,
               is_pal(words) ? "720x576@50ie,tv_mode=PAL" : "720x480@60ie,tv_mode=NTSC"));
  }
  return words;
}

bool is_pal(const Pieces& words) {
  const std::string mode = last_starting(words, kCompositeMode);
  if (mode.empty()) return last_starting(words, "vc4.tv_norm=") == "vc4.tv_norm=PAL";
  return mode.find("x576") != mode.npos;
}

}  // namespace tpu::ctl
