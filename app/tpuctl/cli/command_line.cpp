#include "app/tpuctl/cli/command_line.h"

#include "plugins/vision/text.h"

namespace tpu::ctl {
namespace {

/// What the help calls a flag's value.
std::string value_name(const Rule& rule) {
  if (!rule.choices.empty()) return join(rule.choices, "|");
  if (rule.kind == ValueKind::kPath || rule.kind == ValueKind::kPaths) return "FILE";
  if (rule.most == INT_MAX) return "N";
  if (rule.most > rule.least)
    return setting::exact_text(rule.least) + ".." + setting::exact_text(rule.most);
  return rule.kind == ValueKind::kList ? "LIST" : "TEXT";
}

}  // namespace

void take_value(const Setting& setting, std::string given) try {
  const bool numeric = setting.rule.most > setting.rule.least;
  if (const auto number = vision::parse_real(given); number && numeric) {
    given = setting::exact_text(*number);
  }
  setting.rule.check(given);
  setting.store(given);
} catch (const Error& error) {
  throw CLI::ValidationError(error.what());
}

CLI::Option* add_setting(CLI::App& command, const Setting& setting, const std::string& names) {
  if (setting.rule.kind == ValueKind::kSwitch) {
    const auto turn = [setting](int64_t on) { take_value(setting, on > 0 ? "true" : "false"); };
    return command.add_flag_function(names, turn, setting.help);
  }
  CLI::Option* option = command.add_option(names)->description(setting.help);
  option->each([setting](const std::string& given) { take_value(setting, given); });
  if (setting.rule.kind == ValueKind::kPaths)
    option->take_all()->description(setting.help + "; repeat it for each");
  return option->type_name(value_name(setting.rule))->default_str(setting.unset);
}

void add_settings(CLI::App& command, const SettingList& settings) {
  for (const Setting& setting : settings) add_setting(command, setting, "--" + setting.name);
}

}  // namespace tpu::ctl
