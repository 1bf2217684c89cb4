// The command line, on CLI11, which is slow to compile and so stays behind this header.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace CLI {
class App;
}

namespace tpu::ctl {

/// Wrong usage, which ends the program with status 2; any other exception ends it with 1.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Binds a command's arguments to variables, whose present values are the defaults. A name that
/// does not begin with "--" is positional. `kind` is what --help calls the value, such as "FILE".
class Flags {
 public:
  using Name = const std::string&;
  using Text = const std::string&;

  explicit Flags(CLI::App& app) : app_(app) {}

  /// `summary` is one line; `details` close the command's --help.
  void describe(Name command, Text summary, Text details = "");
  /// The heading in --help of the flags that follow.
  void group(Text heading) { group_ = heading; }
  void require(Name name);

  void toggle(Name name, bool& value, Text help);
  void text(Name name, Text kind, std::string& value, Text help);
  void path(Name name, Text kind, std::filesystem::path& value, Text help);
  /// A flag that may be repeated, or the remaining positional arguments.
  void list(Name name, Text kind, std::vector<std::string>& values, Text help);
  /// For int, float and double. A default outside the range stands for "not given".
  template <class Number>
  void number(Name name, Number& value, double lowest, double highest, Text help);

  template <class Value>
  void choice(Name name, Value& value, const std::vector<std::pair<std::string, Value>>& choices,
              Text help) {
    std::vector<std::string> words;
    std::string present;
    for (const auto& [word, meaning] : choices) {
      words.push_back(word);
      if (meaning == value) present = word;
    }
    one_of(name, words, present, help, [&value, choices](size_t n) { value = choices[n].second; });
  }

 private:
  void add(Name name, Text kind, Text present, Text help, const std::function<void(Text)>& take);
  void one_of(Name name, const std::vector<std::string>& words, Text present, Text help,
              const std::function<void(size_t)>& take);

  CLI::App& app_;
  std::string group_ = "Options";
};

class Command {
 public:
  virtual ~Command() = default;

  virtual void declare(Flags& flags) = 0;
  /// Returns the exit status, or throws.
  virtual int run() = 0;
};

using Commands = std::vector<std::unique_ptr<Command>>;

/// Describes the program in `program`, with a subcommand for each command, in their order.
void declare_program(CLI::App& program, const Commands& commands);

/// Parses the arguments, runs the command that they name, reports any error, and returns the exit
/// status.
int run_program(int count, char** arguments, const Commands& commands);

}  // namespace tpu::ctl
