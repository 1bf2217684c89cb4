// A program's command line as plain data, from which its man page and completions are written.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace tpu::manual {

/// What a shell may offer for a value.
struct Candidates {
  std::vector<std::string> words;
  bool files = false, folders = false;
};

/// By what --help calls a value. FILE, DIR and MODEL need no entry, nor do lists such as "a|b".
using Kinds = std::map<std::string, Candidates>;

struct Argument {
  std::string name;  // "--count", or "IMAGE" for a positional one
  std::string kind;  // of its value, such as "FILE"; empty for a switch
  std::string help, group;
  bool required = false, repeats = false;
  Candidates candidates;
};

/// A program, or one of its commands.
struct Usage {
  std::string name, summary;
  std::vector<Argument> positionals, flags;
  std::vector<Usage> commands;
};

/// What `declare` puts into an empty CLI11 description.
Usage usage_of(const std::function<void(CLI::App&)>& declare, Kinds kinds);

}  // namespace tpu::manual
