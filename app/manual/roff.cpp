#include "app/manual/roff.h"

#include "app/manual/text.h"

namespace tpu::manual {
namespace {

/// roff would otherwise typeset these, and a copied flag or quote would not work in a shell.
std::string roff_escaped(const std::string& text) {
  return replace_letters(text, {{'\\', "\\e"}, {'-', "\\-"}, {'\'', "\\(aq"}, {'"', "\\(dq"}});
}

std::string roff_italic(const std::string& text) { return "\\fI" + roff_escaped(text) + "\\fP"; }

/// What is typed as it stands is bold, and what stands for something is italic.
std::string roff_kind(const std::string& kind) {
  const std::vector<std::string> alternatives = split(kind, '|');
  std::vector<std::string> marked;
  marked.reserve(alternatives.size());
  for (const std::string& one : alternatives) {
    marked.push_back(alternatives.size() > 1 && !has_capital(one) ? roff_bold(one)
                                                                  : roff_italic(one));
  }
  return join(marked, "|\\:");
}

std::string roff_flag(const Argument& flag) {
  return roff_bold(flag.name) + (flag.kind.empty() ? "" : " " + roff_kind(flag.kind));
}

std::string with_flags_in_backquotes(std::string text) {
  for (size_t at = text.find(" --"); at != std::string::npos; at = text.find(" --", at + 1)) {
    const size_t end = text.find_first_not_of("-abcdefghijklmnopqrstuvwxyz", at + 1);
    text.insert(std::min(end, text.size()), "`").insert(at + 1, "`");
  }
  return text;
}

}  // namespace

std::string roff_bold(const std::string& text) { return "\\fB" + roff_escaped(text) + "\\fP"; }

std::string roff_text(const std::string& text) {
  std::string roff = "\\&";  // or a full stop at the start would be a request
  bool quoted = false;
  for (const std::string& piece : split(with_flags_in_backquotes(text), '`')) {
    roff += quoted ? roff_bold(piece) : roff_escaped(piece);
    quoted = !quoted;
  }
  return roff;
}

std::string roff_entry(const std::string& tag, const std::string& text) {
  return ".TP\n" + tag + "\n" + roff_text(text) + (text.ends_with('.') ? "\n" : ".\n");
}

std::string roff_entry(const Argument& argument) {
  if (argument.name.starts_with("--")) return roff_entry(roff_flag(argument), argument.help);
  const bool listed = argument.kind.find('|') != std::string::npos;
  return roff_entry(roff_italic(argument.name) + (listed ? ": " + roff_kind(argument.kind) : ""),
                    argument.help);
}

std::string roff_synopsis(const std::string& called, const Usage& usage) {
  std::string line = roff_bold(called) + " [\\fIOPTION\\fP...]";
  for (const Argument& positional : usage.positionals) {
    const std::string word = roff_italic(positional.name) + (positional.repeats ? "..." : "");
    line += positional.required ? " " + word : " [" + word + "]";
  }
  for (const Argument& flag : usage.flags) {
    if (flag.required) line += " " + roff_flag(flag);
  }
  return line + "\n";
}

}  // namespace tpu::manual
