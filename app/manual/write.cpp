#include "app/manual/write.h"

#include <iostream>

#include "app/manual/completion.h"
#include "tpuinfer/error.h"
#include "tpuinfer/file.h"

namespace tpu::manual {

int write_manual(int count, char** arguments, const Usage& program, const Pages& pages) try {
  constexpr size_t kTemplateBytes = size_t{1} << 20;
  if (count != 3) fail(ErrorCode::kInvalidArgument, "give the templates' and the output's folders");
  const std::filesystem::path templates = arguments[1], output = arguments[2];
  std::filesystem::create_directories(output);
  const auto write = [&](const std::string& name, const std::string& text) {
    write_file(output / name, Bytes(text.begin(), text.end()));
  };
  for (auto [name, parts] : pages) {
    const Bytes text = read_file(templates / (name + ".in"), "template", kTemplateBytes);
    parts["version"] = TPUINFER_VERSION;
    write(name, fill({text.begin(), text.end()}, parts));
  }
  write(program.name + ".bash", bash_completion(program));
  write("_" + program.name, zsh_completion(program));
  write(program.name + ".fish", fish_completion(program));
  return 0;
} catch (const std::exception& error) {
  std::cerr << "cannot write the manual of " << program.name << ": " << error.what() << '\n';
  return 1;
}

}  // namespace tpu::manual
