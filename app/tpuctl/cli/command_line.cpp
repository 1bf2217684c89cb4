#include "app/tpuctl/cli/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>

#include "app/tpuctl/cli/text.h"
#include "tpuinfer/error.h"

namespace tpu::ctl {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;

int report_usage(const CLI::App& program, std::string_view problem) {
  const auto chosen = program.get_subcommands();
  const std::string command = chosen.empty() ? "" : chosen.front()->get_name() + " ";
  print_error(concat(problem, "; see `tpuctl ", command, "--help`"));
  return kWrongUsage;
}

}  // namespace

void Flags::describe(Name command, Text summary, Text details) {
  app_.name(command)->description(summary)->footer(details);
}

void Flags::require(Name name) { app_.get_option(name)->required(); }

void Flags::add(Name name, Text kind, Text present, Text help,
                const std::function<void(Text)>& take) {
  const std::string text = present.empty() ? help : concat(help, " (default: ", present, ")");
  app_.add_option_function<std::string>(name, take, text)->type_name(kind)->group(group_);
}

void Flags::toggle(Name name, bool& value, Text help) {
  app_.add_flag(name, value, help)->group(group_);
}

void Flags::text(Name name, Text kind, std::string& value, Text help) {
  add(name, kind, value, help, [&value](Text given) { value = given; });
}

void Flags::path(Name name, Text kind, std::filesystem::path& value, Text help) {
  add(name, kind, value, help, [&value](Text given) { value = given; });
}

void Flags::list(Name name, Text kind, std::vector<std::string>& values, Text help) {
  // A flag takes one value each time, or it would swallow the positional arguments after it.
  app_.add_option(name, values, help)
      ->type_name(kind)
      ->allow_extra_args(!name.starts_with("--"))
      ->group(group_);
}

template <class Number>
void Flags::number(Name name, Number& value, double lowest, double highest, Text help) {
  constexpr bool kWhole = std::is_integral_v<Number>;
  const std::string present = value < lowest || value > highest ? "" : concat(value);
  add(name, kWhole ? "N" : "NUMBER", present, help, [=, &value](Text given) {
    const std::optional<double> parsed = parse_number(given);
    if (!parsed || *parsed < lowest || *parsed > highest ||
        (kWhole && *parsed != std::floor(*parsed))) {
      throw UsageError(concat(name, " takes a ", kWhole ? "whole " : "", "number from ",
                              static_cast<Number>(lowest), " to ", static_cast<Number>(highest),
                              ", not '", given, "'"));
    }
    value = static_cast<Number>(*parsed);
  });
}

template void Flags::number(Name, int&, double, double, Text);
template void Flags::number(Name, float&, double, double, Text);
template void Flags::number(Name, double&, double, double, Text);

void Flags::one_of(Name name, const std::vector<std::string>& words, Text present, Text help,
                   const std::function<void(size_t)>& take) {
  add(name, join(words, "|"), present, help, [=](Text given) {
    const auto found = std::find(words.begin(), words.end(), given);
    if (found == words.end()) {
      throw UsageError(concat(name, " is one of ", join(words, ", "), ", not '", given, "'"));
    }
    take(found - words.begin());
  });
}

void declare_program(CLI::App& program, const Commands& commands) {
  program.name("tpuctl")->description("Runs and inspects models on a Coral USB Edge TPU.");
  program.set_version_flag("--version", "tpuctl " TPUINFER_VERSION);
  program.require_subcommand(0, 1);
  for (const auto& command : commands) {
    Flags flags(*program.add_subcommand());
    command->declare(flags);
  }
}

int run_program(int count, char** arguments, const Commands& commands) {
  CLI::App program;
  try {
    declare_program(program, commands);
    program.parse(count, arguments);

    for (size_t i = 0; i < commands.size(); ++i) {
      if (!program.get_subcommand(static_cast<int>(i))->parsed()) continue;
      const int status = commands[i]->run();
      if (!std::cout.flush()) fail(ErrorCode::kIo, "cannot write to standard output");
      return status;
    }
    std::cerr << program.help();
    return kWrongUsage;
  } catch (const CLI::Success& request) {
    return program.exit(request);
  } catch (const CLI::ParseError& error) {
    return report_usage(program, error.what());
  } catch (const UsageError& error) {
    return report_usage(program, error.what());
  } catch (const std::bad_alloc&) {
    print_error("out of memory");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return kFailure;
}

}  // namespace tpu::ctl
