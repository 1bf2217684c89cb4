// Damages cases in the ways that a file can, while keeping what the model reader guarantees.
#include <cfloat>
#include <cmath>

#include "tests/driver/cpu/cases.h"

namespace tpu::test {
namespace {

using enum DataType;
using Options = OperatorOptions;

constexpr int kDamagedCopies = 40;

class Mutator {
 public:
  explicit Mutator(uint32_t seed) : random_(seed) {}

  void scramble_data(Value& value) {
    value.numbers.resize(37);
    for (double& number : value.numbers) number = odd_number(value.type);
  }

  void damage(Case& sample) {
    std::vector<Value>& side = random_() % 3 ? sample.inputs : sample.outputs;
    const size_t kind = random_() % 10;
    if (kind < 2 || side.empty()) return damage_options(sample);
    const size_t which = random_() % side.size();
    if (kind == 2) return static_cast<void>(side.erase(side.begin() + which));
    if (kind == 3) return side.push_back(Value(side[which]));
    damage_value(side[which], &side == &sample.inputs);
  }

 private:
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }
  int32_t odd_integer() {
    return pick({0, 1, -1, 2, -2, 3, 4, 7, 255, 65536, INT32_MAX, INT32_MIN});
  }
  double odd_real() {
    return pick<double>({0, 1, -1, 0.5, 1e-40, FLT_MAX, -FLT_MAX, INFINITY, -INFINITY, NAN, 3e9});
  }
  double odd_number(DataType type) {
    if (type == kFloat32) return odd_real();
    return type == kInt64 && random_() % 2 ? pick({-0x1p63, 0x1p62, -1.0}) : odd_integer();
  }

  void damage_value(Value& value, bool is_input) {
    Shape& shape = value.shape;
    switch (random_() % 7) {
      case 0:
        value.type = pick({kFloat32, kFloat16, kInt32, kUint8, kInt64, kBool, kInt16, kInt8});
        value.quantization = random_() % 2 ? per_tensor(1, 0) : Quantization{};
        return scramble_data(value);
      case 1:
        shape.insert(shape.begin() + random_() % (shape.size() + 1), pick({1, 2}));
        return;
      case 2:
        if (!shape.empty()) shape.erase(shape.begin() + random_() % shape.size());
        return;
      case 3:
        if (!shape.empty()) shape[random_() % shape.size()] = pick({0, 1, 2, 3, 5});
        return;
      case 4:
        for (float& scale : value.quantization.scales) scale = pick({1e-44F, 1e-9F, 1e9F, FLT_MAX});
        return;
      case 5:
        value.constant = is_input && !value.constant;
        return;
      default:
        if (!value.numbers.empty())
          value.numbers[random_() % value.numbers.size()] = odd_number(value.type);
    }
  }

  void damage_options(Case& sample) {
    for (auto& [key, value] : sample.custom_options)
      if (random_() % 5 == 0) value = random_() % 2 ? odd_real() : odd_integer();
    Options& options = sample.options;
    for (const auto field :
         {&Options::stride_w, &Options::stride_h, &Options::dilation_w, &Options::dilation_h,
          &Options::filter_w, &Options::filter_h, &Options::axis, &Options::batch_dims,
          &Options::block_size, &Options::begin_mask, &Options::end_mask, &Options::ellipsis_mask,
          &Options::new_axis_mask, &Options::shrink_axis_mask})
      if (random_() % 5 == 0) options.*field = odd_integer();
    for (const auto field :
         {&Options::align_corners, &Options::half_pixel_centers, &Options::adjoint_x,
          &Options::adjoint_y, &Options::symmetric, &Options::end_is_offset})
      if (random_() % 3 == 0) options.*field = !(options.*field);
    options.alpha = options.beta = static_cast<float>(odd_real());
    options.activation = static_cast<Activation>(random_() % 2 ? 0 : random_() % 6);
    if (random_() % 4 == 0) options.padding = pick({Padding::kSame, Padding::kValid});
  }

  std::mt19937 random_;
};

}  // namespace

void expect_robust(const Case& sample) {
  // --gtest_shuffle with --gtest_repeat tries other damage.
  static uint32_t calls = 0;
  const bool shuffled = GTEST_FLAG_GET(shuffle);
  Mutator mutator(++calls +
                  (shuffled ? ::testing::UnitTest::GetInstance()->random_seed() << 12 : 0));
  Case scrambled = sample;
  for (Value& input : scrambled.inputs)
    if (!input.constant) mutator.scramble_data(input);
  scrambled.run(Kernels::kReference);
  scrambled.run(Kernels::kFast);
  for (int i = 0; i < kDamagedCopies; ++i) {
    Case damaged = i % 4 < 2 ? sample : scrambled;
    for (int faults = i % 3; faults >= 0; --faults) mutator.damage(damaged);
    try {
      damaged.run(i % 2 ? Kernels::kFast : Kernels::kReference);
    } catch (const Error& error) {
      EXPECT_NE(std::string_view(error.what()).find("operator "), std::string_view::npos)
          << error.what();
    }
  }
}

}  // namespace tpu::test
