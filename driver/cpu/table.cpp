#include "driver/cpu/table.h"

namespace tpu::cpu {

void look_up(const ByteTable& table, const uint8_t* from, size_t count, uint8_t* to) {
  size_t i = 0;
  // Loading four before storing any keeps an in-order core from waiting on each.
  for (; i + 4 <= count; i += 4) {
    const uint8_t a = table[from[i]], b = table[from[i + 1]];
    const uint8_t c = table[from[i + 2]], d = table[from[i + 3]];
    to[i] = a, to[i + 1] = b, to[i + 2] = c, to[i + 3] = d;
  }
  for (; i < count; ++i) to[i] = table[from[i]];
}

Step table_step(const Node& node, const ByteTable& table) {
  return [table, from = node.input().read(), count = node.input().elements(),
          to = node.output().write()] { look_up(table, from, count, to); };
}

}  // namespace tpu::cpu
