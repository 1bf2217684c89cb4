// Writes tpuctl's man page and completions, at build time.
#include <algorithm>

#include "app/manual/roff.h"
#include "app/manual/write.h"
#include "app/tpuctl/commands/commands.h"
#include "models/store/catalogue.h"

namespace tpu::manual {
namespace {

/// The groups of flags that several commands take, which the page gives once.
const std::vector<std::string> kSharedGroups = {"Model", "Device", "Results"};

bool is_shared(const Argument& flag) {
  return std::count(kSharedGroups.begin(), kSharedGroups.end(), flag.group) != 0;
}

/// A command has two places in the template, so that prose can stand between them.
void add_command(Parts& parts, const Usage& command) {
  parts["synopsis"] += roff_synopsis("tpuctl " + command.name, command) + ".br\n";
  parts[command.name] = ".SS " + command.name + "\n" + roff_text(command.summary) + ".\n";
  std::string& own = parts[command.name + " arguments"];
  for (const Argument& positional : command.positionals) own += roff_entry(positional);
  Parts shared;
  for (const Argument& flag : command.flags) {
    if (flag.name != "--help") (is_shared(flag) ? shared[flag.group] : own) += roff_entry(flag);
  }
  parts.merge(shared);
}

Parts page_parts(const Usage& program) {
  Parts parts;
  for (const Usage& command : program.commands) add_command(parts, command);
  for (const store::Entry& entry : store::catalogue()) {
    parts["catalogue"] +=
        roff_entry(roff_bold(std::string(entry.name)), std::string(entry.summary));
  }
  return parts;
}

Kinds value_kinds() {
  Candidates entries;
  for (const store::Entry& entry : store::catalogue()) entries.words.emplace_back(entry.name);
  return {{"NAME", entries},
          {"IMAGE", {.files = true}},
          {"PATH", {.files = true}},
          {"DEVICE", {.words = {"usb"}}}};
}

}  // namespace
}  // namespace tpu::manual

int main(int count, char** arguments) {
  using namespace tpu::manual;
  const tpu::ctl::Commands commands = tpu::ctl::all_commands();
  const Usage program =
      usage_of([&](CLI::App& app) { tpu::ctl::declare_program(app, commands); }, value_kinds());
  return write_manual(count, arguments, program, {{"tpuctl.1", page_parts(program)}});
}
