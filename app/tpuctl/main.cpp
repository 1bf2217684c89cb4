#include "app/tpuctl/commands/commands.h"

int main(int count, char** arguments) {
  using namespace tpu::ctl;
  return run_program(count, arguments,
                     {
                         list_command,
                         info_command,
                         run_command,
                         bench_command,
                         fetch_command,
                         doctor_command,
                         make_filter_command,
                         track_command,
                     });
}
