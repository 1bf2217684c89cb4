#pragma once

#include <array>

#include "driver/cpu/node.h"

namespace tpu::cpu {

/// Any function from a byte to a byte.
using ByteTable = std::array<uint8_t, 256>;

template <class Function>
ByteTable tabulate(Function function) {
  ByteTable table{};
  for (size_t i = 0; i < table.size(); ++i)
    table[i] = static_cast<uint8_t>(function(static_cast<uint8_t>(i)));
  return table;
}

/// `from` and `to` may be equal.
void look_up(const ByteTable& table, const uint8_t* from, size_t count, uint8_t* to);

/// A step that maps the node's input to its output, which has as many elements.
Step table_step(const Node& node, const ByteTable& table);

}  // namespace tpu::cpu
