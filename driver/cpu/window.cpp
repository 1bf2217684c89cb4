#include "driver/cpu/window.h"

namespace tpu::cpu {
namespace {

constexpr int64_t kLongestReach = int64_t{1} << 28;

Slide plan_slide(const Node& node, const Operand& image, Slide slide) {
  const int64_t reach = (int64_t{slide.taps} - 1) * slide.dilation + 1;
  if (slide.taps < 1 || slide.stride < 1 || slide.dilation < 1 || reach > kLongestReach ||
      slide.stride > kLongestReach)
    node.invalid(image, "cannot be swept with kernel size ", slide.taps, ", stride ", slide.stride,
                 " and dilation ", slide.dilation);
  const Padding padding = node.options().padding;
  if (padding != Padding::kSame && padding != Padding::kValid)
    node.invalid(image, "has an unknown kind of padding");
  const int64_t room = padding == Padding::kSame ? slide.in - 1 : slide.in - reach;
  if (room < 0) node.invalid(image, "is smaller than the kernel, which spans ", reach);
  slide.out = static_cast<int32_t>(room / slide.stride + 1);
  const int64_t excess = int64_t{slide.out - 1} * slide.stride + reach - slide.in;
  slide.before = static_cast<int32_t>(std::max<int64_t>(excess, 0) / 2);
  return slide;
}

}  // namespace

Window plan_window(const Node& node, const Operand& image, const Operand& result, int32_t height,
                   int32_t width) {
  node.expect_rank(image, 4, 4);
  node.expect_rank(result, 4, 4);
  const OperatorOptions& options = node.options();
  const Window window{
      static_cast<size_t>(image.shape[0]),
      plan_slide(node, image, {image.shape[1], 0, height, options.stride_h, options.dilation_h}),
      plan_slide(node, image, {image.shape[2], 0, width, options.stride_w, options.dilation_w})};
  node.expect_shape(result, Shape{image.shape[0], window.y.out, window.x.out, result.shape[3]});
  return window;
}

}  // namespace tpu::cpu
