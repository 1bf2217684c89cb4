#include "app/manual/usage.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "app/manual/text.h"
#include "models/store/builtin.h"
#include "models/store/catalogue.h"

namespace tpu::manual {
namespace {

Candidates model_candidates() {
  Candidates models{.files = true};
  for (const store::Entry& entry : store::catalogue()) {
    if (entry.file(store::Role::kCompiled)) models.words.emplace_back(entry.name);
  }
  models.words.emplace_back(store::kBuiltinName);
  return models;
}

/// Of a kind's alternatives, those with no capital letter stand for themselves.
Candidates candidates_for(const std::string& kind, const Kinds& kinds) {
  const std::vector<std::string> alternatives = split(kind, '|');
  Candidates all;
  for (const std::string& one : alternatives) {
    if (const auto known = kinds.find(one); known != kinds.end()) {
      const Candidates& more = known->second;
      all.words.insert(all.words.end(), more.words.begin(), more.words.end());
      all.files |= more.files;
      all.folders |= more.folders;
    } else if (alternatives.size() > 1 && !has_capital(one)) {
      all.words.push_back(one);
    }
  }
  return all;
}

/// An option may be both positional and a flag, as "MODEL,--model" is.
void add_option(Usage& usage, const CLI::Option& option, const Kinds& kinds) {
  const std::string place = option.get_positional() ? option.get_name(/*positional=*/true) : "";
  Argument argument{.help = option.get_description(), .group = option.get_group()};
  if (option.get_items_expected_max() > 0) {
    argument.kind = option.get_type_name().empty() ? place : option.get_type_name();
    argument.candidates = candidates_for(argument.kind, kinds);
  }
  argument.repeats = option.get_items_expected_max() > 1;
  argument.required = option.get_required();
  if (!place.empty()) {
    argument.name = place;
    usage.positionals.push_back(argument);
    argument.required = false;
    argument.help = "The same as " + place;
  }
  for (const std::string& name : option.get_lnames()) {
    argument.name = "--" + name;
    usage.flags.push_back(argument);
  }
}

Usage read_usage(const CLI::App& app, const Kinds& kinds) {
  Usage usage{app.get_name(), app.get_description()};
  for (const CLI::Option* option : app.get_options()) add_option(usage, *option, kinds);
  for (const CLI::App* command : app.get_subcommands({})) {
    usage.commands.push_back(read_usage(*command, kinds));
  }
  return usage;
}

}  // namespace

Usage usage_of(const std::function<void(CLI::App&)>& declare, Kinds kinds) {
  kinds["FILE"] = {.files = true};
  kinds["DIR"] = {.folders = true};
  kinds["MODEL"] = model_candidates();
  CLI::App app;
  declare(app);
  return read_usage(app, kinds);
}

}  // namespace tpu::manual
