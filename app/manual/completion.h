// Completion scripts. They hold all that they offer, and never run the program.
#pragma once

#include "app/manual/usage.h"

namespace tpu::manual {

std::string bash_completion(const Usage& program);
std::string zsh_completion(const Usage& program);
std::string fish_completion(const Usage& program);

}  // namespace tpu::manual
