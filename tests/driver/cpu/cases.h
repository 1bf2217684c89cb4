// Small graphs written out as numbers, and the checks that every operator must pass.
#pragma once

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "driver/model/graph_builder.h"
#include "tpuinfer/error.h"
#include "tpuinfer/session.h"

namespace tpu::test {

using Numbers = std::vector<double>;

/// A tensor with its stored values, which repeat if they are too few.
struct Value {
  Bytes bytes() const;

  DataType type;
  Shape shape;
  Numbers numbers;
  Quantization quantization;
  bool constant = false;
};

Value f32(Shape shape, Numbers numbers = {});
Value i32(Shape shape, Numbers numbers = {});
Value i64(Shape shape, Numbers numbers = {});
Value flags(Shape shape, Numbers numbers = {});
Value u8(Shape shape, Numbers numbers = {}, float scale = 1, int32_t zero = 0);
Value i8(Shape shape, Numbers numbers = {}, float scale = 1, int32_t zero = 0);
Value i16(Shape shape, Numbers numbers = {}, float scale = 1, int32_t zero = 0);
Value constant(Value value);
/// A constant vector of int32.
Value list(const Numbers& numbers);
/// 0, 1, 2 and so on.
Numbers counting(size_t count);
/// Whole numbers, both bounds included.
Numbers random_numbers(std::mt19937& random, size_t count, int least, int most);

/// A graph under construction, with the values for its inputs.
class Net {
 public:
  /// An input or a constant.
  int add(const Value& value);
  /// Returns the operator's output, of which only the description counts.
  int apply(OpCode code, const std::vector<int>& inputs, const Value& output,
            const OperatorOptions& options = {});
  int declare(const Value& value);
  /// Fails the test if a run allocates, changes an input, or differs from the one before.
  std::vector<Numbers> run(const std::vector<int>& results, Kernels kernels) const;

  GraphBuilder builder;

 private:
  std::map<int, Bytes> inputs_;
};

/// One operator, and the outputs that it should give.
struct Case {
  Net net(std::vector<int>& results) const;
  std::vector<Numbers> run(Kernels kernels = Kernels::kReference) const;

  OpCode code;
  std::vector<Value> inputs, outputs;
  OperatorOptions options;
  std::string_view custom_code;
  std::map<std::string, double, std::less<>> custom_options;
};

void expect_near(const Numbers& actual, const Numbers& expected, double tolerance);

/// Both kinds of kernel give the outputs: floats nearly, and integers within `steps`, or one more
/// for fast kernels on quantised types. So does folding it as a constant. Then see expect_robust.
void verify(const Case& sample, int steps = 0);

/// The case runs on any data, and each of many damaged copies either runs or is refused with an
/// Error. What goes wrong in those that run is for the sanitizers to find.
void expect_robust(const Case& sample);

/// The error has all the words. Tensors are called t0, t1 and so on, inputs first.
void expect_refused(const Case& sample, ErrorCode code,
                    std::initializer_list<std::string_view> words);

}  // namespace tpu::test
