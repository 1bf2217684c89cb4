// A plugin for QEMU's system mode that counts every instruction of the guest, block by block.
//
//   qemu-system-arm -plugin machine_counter.so,out=FILE ...
//
// At each mark (count_mark.h) it writes FILE.0, FILE.1 and so on, and starts again from nothing.
// Each line has a block's virtual address, and how many instructions have run in it.

#include <cstdint>
#include <cstring>
#include <fstream>
#include <string>
#include <unordered_map>
#include <utility>

#include "tests/benchmarks/rigs/count_mark.h"

#define EXPORTED extern "C" [[gnu::visibility("default")]]

// Debian's QEMU 7.2 comes without the header for these.
extern "C" {
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, void*));
void qemu_plugin_register_vcpu_insn_exec_inline(void* instruction, int operation, void* counter,
                                                uint64_t step);
void qemu_plugin_register_vcpu_insn_exec_cb(void* instruction, void (*callback)(unsigned, void*),
                                            int flags, void* user);
uint64_t qemu_plugin_tb_vaddr(const void* block);
size_t qemu_plugin_tb_n_insns(const void* block);
void* qemu_plugin_tb_get_insn(const void* block, size_t index);
size_t qemu_plugin_insn_size(const void* instruction);
const void* qemu_plugin_insn_data(const void* instruction);
}

namespace {

std::string out;
std::unordered_map<uint64_t, uint64_t> counts;  // by address

void write_counts(unsigned /*processor*/, void* /*unused*/) {
  static int marks = 0;
  std::ofstream file(out + '.' + std::to_string(marks++));
  for (auto& [address, count] : counts)
    if (count > 0) file << address << ' ' << std::exchange(count, 0) << '\n';
}

bool is_mark(const void* instruction) {
  return qemu_plugin_insn_size(instruction) == sizeof kCountMark &&
         std::memcmp(qemu_plugin_insn_data(instruction), &kCountMark, sizeof kCountMark) == 0;
}

// Each instruction counts itself, because a block is cut short when it touches a device.
void block_translated(uint64_t /*id*/, void* block) {
  constexpr int kAdd = 0;
  uint64_t& count = counts[qemu_plugin_tb_vaddr(block)];
  for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); ++i) {
    void* instruction = qemu_plugin_tb_get_insn(block, i);
    qemu_plugin_register_vcpu_insn_exec_inline(instruction, kAdd, &count, 1);
    if (is_mark(instruction))
      qemu_plugin_register_vcpu_insn_exec_cb(instruction, write_counts, 0, nullptr);
  }
}

}  // namespace

EXPORTED const int qemu_plugin_version = 1;  // NOLINT(readability-identifier-naming)

EXPORTED int qemu_plugin_install(uint64_t id, const void* /*info*/, int count, char** arguments) {
  const std::string argument = count == 1 ? arguments[0] : "";
  if (!argument.starts_with("out=")) return 1;
  out = argument.substr(4);
  qemu_plugin_register_vcpu_tb_trans_cb(id, block_translated);
  return 0;
}
