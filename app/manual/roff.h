// The parts of a man page that come from the code. Each is whole lines of roff.
#pragma once

#include "app/manual/usage.h"

namespace tpu::manual {

/// Within a line: plain text, in which flags and what stands in backquotes become bold.
std::string roff_text(const std::string& text);
std::string roff_bold(const std::string& text);

/// A paragraph of plain text below a tag, which is roff already.
std::string roff_entry(const std::string& tag, const std::string& text);
std::string roff_entry(const Argument& argument);

/// `called` is the program's name, and the command's if it is one.
std::string roff_synopsis(const std::string& called, const Usage& usage);

}  // namespace tpu::manual
