// The driver for a program that has an interpreter of its own, and so holds no model file: only
// the bytes of an Edge TPU operator, and its tensors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tpuinfer/session.h"

namespace tpu {

/// A Coral that is kept open, and opened again after every fault, with no model. It is chosen and
/// shared as a session's is. Any thread may call it.
class OpenCoral {
 public:
  /// It needs `bus`, and ignores `backend`, `kernels`, `plain_twin` and `slots`. Throws Error as a
  /// session does for a Coral that cannot be opened.
  explicit OpenCoral(const SessionOptions& options);
  OpenCoral(const OpenCoral&) = delete;
  OpenCoral& operator=(const OpenCoral&) = delete;
  ~OpenCoral();

  /// `inferences` is always 0.
  SessionStats stats() const;

 private:
  friend class BareOperator;
  class Core;
  std::unique_ptr<Core> core_;
};

/// What an operator was compiled for, of one input or output.
struct OperandSize {
  size_t bytes = 0;
  size_t element_size = 0;
};

/// One Edge TPU operator on a Coral. One thread uses it at a time. Operators that share a Coral
/// take turns of one inference each.
class BareOperator {
 public:
  /// `custom_options` are the operator's bytes in the model's file. They and the Coral must outlive
  /// it. `name` stands for it in warnings. If a model has several such operators, give each
  /// the same address as `model`, or they may be taken for the segments of a split model and be
  /// reloaded in turn. Throws Error: kBadModel or kUnsupported.
  BareOperator(OpenCoral& coral, ByteView custom_options, std::string name,
               const void* model = nullptr);
  BareOperator(const BareOperator&) = delete;
  BareOperator& operator=(const BareOperator&) = delete;
  ~BareOperator();

  /// In the order of the operator's tensors.
  const std::vector<OperandSize>& inputs() const;
  const std::vector<OperandSize>& outputs() const;

  /// Runs on ordinary row-major tensors, and allocates nothing. Each tensor holds `batch` of its
  /// operand in a row, which run one by one. It waits out a fault as Session::run does. Throws
  /// Error: the device's, or kInvalidArgument for a tensor of the wrong size.
  void run(std::span<const ByteView> inputs, std::span<const std::span<uint8_t>> outputs,
           size_t batch = 1);

 private:
  class Core;
  std::unique_ptr<Core> core_;
};

}  // namespace tpu
