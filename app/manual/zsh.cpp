#include "app/manual/completion.h"
#include "app/manual/text.h"
#include "tpuinfer/error.h"

namespace tpu::manual {
namespace {

constexpr const char* kZshCommands = R"(local curcontext=$curcontext state state_descr line
local -A opt_args
local -a commands=(
@commands@
)

_arguments -C@flags@ \
    '1: :{_describe command commands}' \
    '*:: :->arguments' && return
[[ $state == arguments ]] || return

case $words[1] in
@cases@
esac
)";

std::string zsh_escaped(const std::string& text) {
  return replace_letters(text, {{'[', "\\["}, {']', "\\]"}, {':', "\\:"}, {'`', ""}});
}

/// The end of a specification: ":MESSAGE:ACTION".
std::string zsh_value(const Argument& argument) {
  const auto& [words, files, folders] = argument.candidates;
  const std::string list = "(" + join(words, " ") + ")";
  const std::string paths = files ? "_files" : folders ? "_files -/" : "";
  std::string action = words.empty() ? paths : list;
  if (!words.empty() && !paths.empty()) {
    action = concat(R"( _alternative "names:name:)", list, R"(" "files:file:)", paths, '"');
  }
  return concat(":", zsh_escaped(argument.kind), ":", action.empty() ? " " : zsh_escaped(action));
}

/// What follows `_arguments`: a continued line for each argument.
std::string zsh_specifications(const Usage& usage) {
  std::string lines;
  const auto add = [&](const std::string& one) { lines += " \\\n    " + shell_quoted(one); };
  for (const Argument& flag : usage.flags) {
    const bool takes_value = !flag.kind.empty();
    add(concat(flag.repeats ? "*" : "", flag.name, takes_value ? "=[" : "[", zsh_escaped(flag.help),
               "]", takes_value ? zsh_value(flag) : ""));
  }
  for (const Argument& positional : usage.positionals) {
    add((positional.repeats ? "*" : "") + zsh_value(positional));
  }
  return lines;
}

}  // namespace

std::string zsh_completion(const Usage& program) {
  const std::string heading = concat("#compdef ", program.name, "\n\n");
  const std::string flags = zsh_specifications(program);
  if (program.commands.empty()) return concat(heading, "_arguments", flags, "\n");
  std::string commands, cases;
  for (const Usage& command : program.commands) {
    commands += concat("  ", shell_quoted(command.name + ":" + command.summary), "\n");
    cases += concat("  ", command.name, ") _arguments", zsh_specifications(command), " ;;\n");
  }
  return heading + fill(kZshCommands, {{"commands", commands}, {"flags", flags}, {"cases", cases}});
}

}  // namespace tpu::manual
