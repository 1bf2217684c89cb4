// A plugin for QEMU's user mode that counts the guest's instructions, block by block.
//
//   qemu-arm -plugin instruction_counter.so,out=FILE[,omit=NAME] PROGRAM
//
// Each line of FILE is a count, a block's offset in its file, and that file. What runs in a file
// whose path contains NAME is left out, and so is what that file asks of the C and C++ runtimes.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <deque>
#include <fstream>
#include <mutex>
#include <sstream>
#include <string>

#define EXPORTED extern "C" [[gnu::visibility("default")]]

// Debian's QEMU 7.2 comes without the header for these.
extern "C" {
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, void*));
void qemu_plugin_register_vcpu_tb_exec_cb(void* block, void (*callback)(unsigned, void*), int flags,
                                          void* data);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void*), void* data);
size_t qemu_plugin_tb_n_insns(const void* block);
void* qemu_plugin_tb_get_insn(const void* block, size_t index);
void* qemu_plugin_insn_haddr(const void* instruction);
}

namespace {

enum class Owner { kCounted, kOmitted, kCaller };

struct Mapping {
  uintptr_t begin = 0, end = 0, offset = 0;
  std::string file;
  Owner owner = Owner::kCounted;
};

struct Block {
  const Mapping* mapping = nullptr;
  uintptr_t offset = 0;
  uint64_t instructions = 0;
  std::atomic<uint64_t> runs = 0;
};

struct Counter {
  std::string out, omit;
  std::mutex mutex;
  std::deque<Mapping> mappings;
  std::deque<Block> blocks;

  Owner owner_of(const std::string& file) const {
    const auto has = [&](const std::string& part) { return file.find(part) != std::string::npos; };
    if (!omit.empty() && has(omit)) return Owner::kOmitted;
    const bool runtime =
        has("/libc.so") || has("/libstdc++") || has("/libgcc_s") || has("/ld-linux");
    return runtime || file.empty() ? Owner::kCaller : Owner::kCounted;
  }

  /// The guest's files are mapped into QEMU's own address space.
  const Mapping& mapping_of(uintptr_t address) {
    const auto holds = [=](const Mapping& m) { return m.begin <= address && address < m.end; };
    const auto known = std::find_if(mappings.begin(), mappings.end(), holds);
    if (known != mappings.end()) return *known;
    std::ifstream maps("/proc/self/maps");
    for (std::string line, unused; std::getline(maps, line);) {
      std::istringstream fields(line);
      Mapping found;
      char dash = 0;
      fields >> std::hex >> found.begin >> dash >> found.end >> unused >> found.offset >> unused >>
          unused >> std::ws;
      std::getline(fields, found.file);
      found.owner = owner_of(found.file);
      if (holds(found)) return mappings.emplace_back(found);
    }
    return mappings.emplace_back(Mapping{address, address + 1, 0, "", Owner::kCaller});
  }
};

// Never destroyed, as QEMU asks for the report while the process exits.
Counter& counter() {
  static auto* const instance = new Counter;
  return *instance;
}

void block_ran(unsigned /*thread*/, void* data) {
  thread_local Owner owner = Owner::kCounted;
  Block& block = *static_cast<Block*>(data);
  if (block.mapping->owner != Owner::kCaller) owner = block.mapping->owner;
  if (owner == Owner::kCounted) block.runs.fetch_add(1, std::memory_order_relaxed);
}

void block_translated(uint64_t /*id*/, void* translated) {
  const auto address =
      reinterpret_cast<uintptr_t>(qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(translated, 0)));
  const std::lock_guard lock(counter().mutex);
  Block& block = counter().blocks.emplace_back();
  block.mapping = &counter().mapping_of(address);
  block.offset = address - block.mapping->begin + block.mapping->offset;
  block.instructions = qemu_plugin_tb_n_insns(translated);
  qemu_plugin_register_vcpu_tb_exec_cb(translated, block_ran, 0, &block);
}

void report(uint64_t /*id*/, void* /*data*/) {
  const std::lock_guard lock(counter().mutex);
  std::ofstream out(counter().out);
  for (const Block& block : counter().blocks) {
    out << block.runs * block.instructions << ' ' << block.offset << ' ' << block.mapping->file
        << '\n';
  }
}

}  // namespace

EXPORTED const int qemu_plugin_version = 1;  // NOLINT(readability-identifier-naming)

EXPORTED int qemu_plugin_install(uint64_t id, const void* /*info*/, int count, char** arguments) {
  for (int i = 0; i < count; ++i) {
    const std::string argument = arguments[i];
    const std::string value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("out=")) counter().out = value;
    if (argument.starts_with("omit=")) counter().omit = value;
  }
  qemu_plugin_register_vcpu_tb_trans_cb(id, block_translated);
  qemu_plugin_register_atexit_cb(id, report, nullptr);
  return counter().out.empty() ? 1 : 0;
}
