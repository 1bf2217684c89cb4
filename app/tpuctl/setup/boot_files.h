// The Pi's config.txt and cmdline.txt, as text. Whatever need not change stays byte for byte.
#pragma once

#include "app/tpuctl/setup/board.h"
#include "app/tpuctl/setup/pieces.h"

namespace tpu::ctl {

struct BootNeeds {
  bool uart = false, composite = false;
};

/// The lines of config.txt that the board may read, with no comments or space around them.
Pieces lines_in_force(std::string_view config, const Board& board);
/// Turns composite video on, wherever the file loads the display's overlay.
std::string with_composite(std::string_view config, const Board& board);
/// Adds what `in_force` lacks, which holds the lines of included files too.
std::string with_boot_lines(std::string_view config, const Pieces& in_force, const Board& board,
                            BootNeeds needs);
std::string take_back_boot_lines(std::string_view original, std::string_view written,
                                 std::string_view edited);

/// Those of the line that names the root file system; none if there is no such line.
Pieces kernel_words(std::string_view cmdline);
std::string with_kernel_words(std::string_view cmdline, const Pieces& words);
Pieces words_for(Pieces words, BootNeeds needs);
bool is_pal(const Pieces& words);

}  // namespace tpu::ctl
