#include "app/manual/completion.h"
#include "app/manual/text.h"
#include "tpuinfer/error.h"

namespace tpu::manual {
namespace {

std::string fish_offer(const Candidates& candidates) {
  std::vector<std::string> words = candidates.words;
  if (candidates.folders) words.emplace_back("(__fish_complete_directories)");
  return concat(candidates.files ? " -F" : " -f",
                words.empty() ? "" : " -a " + shell_quoted(join(words, " ")));
}

std::string fish_description(const std::string& text) {
  return " -d " + shell_quoted(replace_letters(text, {{'`', ""}}));
}

/// `condition` is a fish command that succeeds where this usage applies.
std::string fish_rules(const std::string& program, const std::string& condition,
                       const Usage& usage) {
  std::string lines = "\n";
  const auto add = [&](const std::string& when, const std::string& rule) {
    lines += concat("complete -c ", program, when.empty() ? "" : " -n " + shell_quoted(when), rule,
                    "\n");
  };
  for (const Argument& flag : usage.flags) {
    const std::string value = flag.kind.empty() ? "" : " -r" + fish_offer(flag.candidates);
    add(condition, concat(" -l ", flag.name.substr(2), value, fish_description(flag.help)));
  }
  for (const Argument& positional : usage.positionals) {
    const std::vector<std::string>& words = positional.candidates.words;
    const bool once = !positional.repeats && !words.empty();
    add(once ? concat(condition, "; and not __fish_seen_subcommand_from ", join(words, " "))
             : condition,
        fish_offer(positional.candidates));
  }
  for (const Usage& command : usage.commands) {
    add(condition, concat(" -a ", command.name, fish_description(command.summary)));
  }
  return lines;
}

}  // namespace

std::string fish_completion(const Usage& program) {
  const std::string& name = program.name;
  std::string script = concat("# fish completion for ", name, "\n\ncomplete -c ", name, " -f\n");
  script += fish_rules(name, program.commands.empty() ? "" : "__fish_use_subcommand", program);
  for (const Usage& command : program.commands) {
    script +=
        fish_rules(name, concat("contains ", command.name, " (commandline -opc)[2]"), command);
  }
  return script;
}

}  // namespace tpu::manual
