#include "app/manual/completion.h"
#include "app/manual/text.h"
#include "tpuinfer/error.h"

namespace tpu::manual {
namespace {

constexpr const char* kBashScript = R"(# bash completion for @program@

# For one command, sets the flags that take no value, and what to offer for the other flags and for
# each positional argument: words, and +file or +folder. `rest` is for all further arguments.
@function@_usage() {
  case $1 in
@cases@
  esac
}

@function@() {
  local cur prev words cword split
  _init_completion -s -n : || return

  local command='' first=1 switches='' rest='' positionals=()
  local -A values=()
  if @has commands@ && ((cword > 1)); then command=${words[1]} first=2; fi
  @function@_usage "$command"

  local offer word i position=0
  if [[ $prev == --* && ${values[$prev]+given} ]]; then
    offer=${values[$prev]}
  elif $split; then
    return
  elif [[ $cur == -* ]]; then
    offer="$switches ${!values[*]}"
  else
    for ((i = first; i < cword; i++)); do
      word=${words[i]}
      if [[ $word != -* ]]; then
        ((++position))
      elif [[ ${values[$word]+given} ]]; then
        ((++i))
      fi
    done
    offer=${positionals[position]-$rest}
    [[ $offer ]] || offer="$switches ${!values[*]}"
  fi

  case $offer in
    *+file) _filedir ;;
    *+folder) _filedir -d ;;
  esac
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "${offer%+*}" -- "$cur")
  __ltrim_colon_completions "$cur"
}

complete -F @function@ @program@
)";

std::string bash_offer(const Candidates& candidates) {
  std::vector<std::string> words = candidates.words;
  if (candidates.files || candidates.folders) {
    words.emplace_back(candidates.files ? "+file" : "+folder");
  }
  return shell_quoted(join(words, " "));
}

std::string bash_case(const std::string& command, const Usage& usage) {
  std::vector<std::string> switches, commands;
  std::string lines;
  for (const Argument& flag : usage.flags) {
    if (flag.kind.empty()) {
      switches.push_back(flag.name);
    } else {
      lines += concat("      values[", flag.name, "]=", bash_offer(flag.candidates), "\n");
    }
  }
  for (const Argument& positional : usage.positionals) {
    const std::string offer = bash_offer(positional.candidates);
    lines += positional.repeats ? concat("      rest=", offer, "\n")
                                : concat("      positionals+=(", offer, ")\n");
  }
  commands.reserve(usage.commands.size());
  for (const Usage& one : usage.commands) commands.push_back(one.name);
  if (!commands.empty()) lines += concat("      rest=", bash_offer({commands}), "\n");
  return concat("    ", shell_quoted(command), ")\n      switches=", bash_offer({switches}), "\n",
                lines, "      ;;\n");
}

}  // namespace

std::string bash_completion(const Usage& program) {
  std::string cases = bash_case("", program);
  for (const Usage& command : program.commands) cases += bash_case(command.name, command);
  return fill(kBashScript, {{"program", program.name},
                            {"function", "_" + replace_letters(program.name, {{'-', "_"}})},
                            {"has commands", program.commands.empty() ? "false" : "true"},
                            {"cases", cases}});
}

}  // namespace tpu::manual
