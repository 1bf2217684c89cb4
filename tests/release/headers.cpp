// headers CLASSIFIER: a program that names each option, statistic and call of a released Session.
#include <tpuinfer/bare_operator.h>
#include <tpuinfer/chunk_tuning.h>
#include <tpuinfer/session.h>
#include <tpuinfer/transport.h>

#include <array>
#include <iostream>

namespace {

using namespace std::chrono_literals;
using namespace tpu;

/// Designated initialisers must be in the order of the members.
SessionOptions every_option() {
  return {.backend = Backend::kSim,
          .kernels = Kernels::kReference,
          .bus = nullptr,
          .device = "usb",
          .clock = ClockRate::kMedium,
          .firmware = [] { return Bytes(); },
          .plain_twin = nullptr,
          .wait_for_device = false,
          .read_temperature = false,
          .large_chunks = true,
          .patience = 60s,
          .slots = 2,
          .on_warning = [](const std::string&) {}};
}

struct NeverTuned : ChunkTuning {
  bool allows_large_chunks(const std::string&, ClockRate) override { return false; }
  void revoke(const std::string&, ClockRate, const std::string&) override {}
};

// These need a Coral to run, so they are only compiled.
static_assert(requires(SessionOptions options, Session session, OpenCoral coral, BareOperator op,
                       Bytes bytes, usb::Connection& connection) {
  options.tuning = std::make_shared<NeverTuned>();
  NeverTuned();
  session.device_count();
  OpenCoral(options).stats().large_chunks;
  BareOperator(coral, bytes, "name");
  op.inputs()[0].bytes + op.outputs()[0].element_size;
  op.run(std::array{ByteView(bytes)}, std::array{std::span(bytes)});
  op.run({}, {}, 2);
  connection.clear_halt(0x81);
  connection.max_transfers();
});

void print_defaults() {
  const SessionOptions given;
  std::cout << to_string(given.backend) << ' ' << to_string(given.kernels) << ' ' << given.device
            << ' ' << to_string(given.clock) << ' ' << given.wait_for_device << ' '
            << given.read_temperature << ' ' << given.large_chunks << ' ' << given.patience.count()
            << ' ' << given.slots << '\n';
}

void print_stats(const SessionStats& stats) {
  std::cout << to_string(stats.state) << ' ' << stats.port << ' ' << to_string(stats.speed) << ' '
            << stats.problem.size() << ' ' << stats.inferences << ' ' << stats.caching_runs << ' '
            << stats.faults << ' ' << stats.recoveries << ' ' << stats.temperature_c.has_value()
            << '\n';
}

}  // namespace

int main(int, char** arguments) try {
  print_defaults();
  Session session(Model::load(arguments[1]), every_option());
  Slot slot = session.try_acquire().value();
  slot.set_input(0, Bytes(slot.input(0).size()));
  session.submit(std::move(slot));
  Slot done = session.collect(60s).value();
  session.interrupt();
  std::cout << to_string(session.backend()) << ' ' << session.slot_count() << ' ' << session.ready()
            << ' ' << session.in_flight() << ' ' << session.input_is_flipped(0) << ' '
            << done.index() << ' ' << !done.error() << ' ' << (done.busy_time() > 0ns) << ' '
            << done.output(0).size() << '\n';
  print_stats(session.stats());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
