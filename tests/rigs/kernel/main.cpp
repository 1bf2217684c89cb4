// usbredir_coral MODEL FAULT_INTERVAL: a simulated Coral on the socket that is its standard input.
// It prints what it saw as JSON when QEMU hangs up.
#include <fcntl.h>
#include <unistd.h>

#include <iostream>

#include "driver/sim/sim_bus.h"
#include "tests/rigs/kernel/redirector.h"

int main(int count, char** arguments) try {
  using namespace tpu;
  if (count != 3) throw std::invalid_argument("usage: usbredir_coral MODEL FAULT_INTERVAL");
  const sim::Twins model{Model::load(arguments[1]),
                         Model::load(plain_twin_path(arguments[1]).value())};
  sim::SimBus bus({model}, {.fault_interval = std::stoull(arguments[2])});
  fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
  rig::Redirector(bus.coral(0), STDIN_FILENO).serve();

  const sim::SimReport report = bus.coral(0).report();
  for (const std::string& violation : report.violations)
    std::cerr << "violation: " << violation << '\n';
  std::cout << R"({"firmware_loads": )" << report.firmware_loads << R"(, "caching_runs": )"
            << report.caching_runs << R"(, "inferences": )" << report.inferences
            << R"(, "violations": )" << report.violations.size() << "}\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
