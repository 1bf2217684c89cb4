// count_span PROCESS SECONDS: in a guest, marks that long a span for machine_counter.cpp. At each
// end it has drone-feed print its counters.

#include <unistd.h>

#include <csignal>
#include <string>

#include "tests/benchmarks/rigs/count_mark.h"

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const auto mark = [process = std::stoi(arguments[1])] {
    asm volatile(".inst %c0" : : "i"(kCountMark));
    return kill(process, SIGUSR1) == 0;
  };
  return mark() && sleep(std::stoi(arguments[2])) == 0 && mark() ? 0 : 1;
}
