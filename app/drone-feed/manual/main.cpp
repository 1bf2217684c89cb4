// Writes drone-feed's man pages and completions, at build time.
#include "app/drone-feed/command_line.h"
#include "app/drone-feed/config/keys.h"
#include "app/manual/roff.h"
#include "app/manual/write.h"
#include "tpuinfer/error.h"

namespace tpu::manual {
namespace {

Parts program_parts(const Usage& program) {
  std::string options;
  for (Argument flag : program.flags) {
    const std::string key = feed::key_of_flag(flag.name);
    if (!key.empty()) flag.help += concat(". Key: `", key, "`");
    if (flag.name != "--help" && flag.name != "--version") options += roff_entry(flag);
  }
  return {{"synopsis", roff_synopsis(program.name, program)}, {"options", options}};
}

/// A part for each section of the file.
Parts configuration_parts() {
  Parts parts;
  for (const feed::Key& key : feed::all_keys()) {
    const std::string tag = concat(roff_bold(key.leaf()), " = ", roff_text(key.rule.accepts));
    parts[key.section()] += roff_entry(
        tag, concat(key.help, ".", key.unset.empty() ? "" : " Default: `" + key.unset + "`.",
                    key.live ? " SIGHUP applies it." : ""));
  }
  return parts;
}

}  // namespace
}  // namespace tpu::manual

int main(int count, char** arguments) {
  using namespace tpu::manual;
  tpu::feed::CommandLine line;
  const Usage program = usage_of([&](CLI::App& app) { tpu::feed::declare_flags(app, line); },
                                 {{"SOURCE", {.words = {"camera", "demo"}, .files = true}}});
  return write_manual(
      count, arguments, program,
      {{"drone-feed.1", program_parts(program)}, {"drone-feed.toml.5", configuration_parts()}});
}
