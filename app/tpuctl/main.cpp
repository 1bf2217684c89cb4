#include "app/tpuctl/commands/commands.h"

int main(int count, char** arguments) {
  return tpu::ctl::run_program(count, arguments, tpu::ctl::all_commands());
}
