#include "plugins/vision/track/box_filter.h"

#include <algorithm>
#include <cmath>

namespace tpu::vision {
namespace {

// Standard deviations, in box sizes. An agility is how far a rate wanders in a second.
constexpr float kCentreNoise = 0.035F;
constexpr float kSizeNoise = 0.07F;
constexpr float kWeakNoise = 1.25F;  // times more, for a measurement of no weight
constexpr float kFirstSpeed = 5.0F;
constexpr float kFirstGrowth = 0.4F;
constexpr float kCentreAgility = 0.4F;
constexpr float kSizeAgility = 0.2F;
// Errors that keep one sign mean a manoeuvre, and the filter then follows faster.
constexpr float kBiasMemory = 0.7F;
constexpr float kUsualBias = 0.5F;
constexpr float kManoeuvre = 30.0F;

float square(float value) { return value * value; }

Box box_about(Vector centre, Vector size) {
  return {centre.real() - size.real() / 2, centre.imag() - size.imag() / 2,
          centre.real() + size.real() / 2, centre.imag() + size.imag() / 2};
}

}  // namespace

Vector centre_of(const Box& box) {
  return {(box.left + box.right) / 2, (box.top + box.bottom) / 2};
}

void BoxFilter::Estimate::grow_doubt(float elapsed, float agility) {
  const float excess = std::max(0.0F, std::abs(bias) - kUsualBias);
  const float wander = square(agility) * (1 + kManoeuvre * excess) * elapsed;
  value_variance += elapsed * (2 * covariance + elapsed * (rate_variance + wander / 3));
  covariance += elapsed * (rate_variance + wander / 2);
  rate_variance += wander;
}

void BoxFilter::Estimate::correct(float measured, float noise) {
  const float error = measured - value, variance = value_variance + square(noise);
  const float value_gain = value_variance / variance, rate_gain = covariance / variance;
  bias =
      kBiasMemory * bias + (1 - kBiasMemory) * std::clamp(error / std::sqrt(variance), -3.0F, 3.0F);
  value += value_gain * error;
  rate += rate_gain * error;
  rate_variance = std::max(0.0F, rate_variance - rate_gain * covariance);
  covariance *= 1 - value_gain;
  value_variance *= 1 - value_gain;
}

float BoxFilter::Estimate::surprise(float measured, float noise) const {
  return square(measured - value) / (value_variance + square(noise));
}

BoxFilter::BoxFilter(const Box& first) {
  place(first);
  for (Estimate* centre : {&x_, &y_}) {
    centre->value_variance = square(kCentreNoise * scale());
    centre->rate_variance = square(kFirstSpeed * scale());
  }
  for (Estimate* size : {&width_, &height_}) {
    size->value_variance = square(kSizeNoise * scale());
    size->rate_variance = square(kFirstGrowth * scale());
  }
}

float BoxFilter::scale() const { return std::sqrt(width_.value * height_.value); }

Box BoxFilter::box() const {
  return box_about({x_.value, y_.value}, {width_.value, height_.value});
}

void BoxFilter::place(const Box& box) {
  x_.value = centre_of(box).real();
  y_.value = centre_of(box).imag();
  width_.value = box.width();
  height_.value = box.height();
}

void BoxFilter::hold_size() { width_.rate = height_.rate = 0; }

inline std::pair<Vector, Vector> BoxFilter::carried(float elapsed, const Similarity& scene) const {
  const auto later = [=](const Estimate& one) { return one.value + one.rate * elapsed; };
  const float width = std::max(later(width_), width_.value / 2);
  const float height = std::max(later(height_), height_.value / 2);
  // The object's shape is unknown. An ellipse's box, unlike a rectangle's, does not swell each
  // time.
  const Vector turn = scene.turn;
  return {scene({later(x_), later(y_)}),
          {std::sqrt(square(width * turn.real()) + square(height * turn.imag())),
           std::sqrt(square(width * turn.imag()) + square(height * turn.real()))}};
}

Box BoxFilter::box_after(float elapsed, const Similarity& scene) const {
  const auto [centre, size] = carried(elapsed, scene);
  return box_about(centre, size);
}

void BoxFilter::predict(float elapsed, const CameraMove& camera) {
  const float unit = scale();
  for (Estimate* centre : {&x_, &y_}) {
    centre->grow_doubt(elapsed, kCentreAgility * unit);
    centre->value_variance += square(camera.doubt);
  }
  for (Estimate* size : {&width_, &height_}) size->grow_doubt(elapsed, kSizeAgility * unit);

  const auto [centre, size] = carried(elapsed, camera.scene);
  const Vector velocity = camera.scene.turn * Vector(x_.rate, y_.rate);
  x_.value = centre.real();
  y_.value = centre.imag();
  x_.rate = velocity.real();
  y_.rate = velocity.imag();
  width_.value = size.real();
  height_.value = size.imag();
}

void BoxFilter::correct(const Box& measured, float weight) {
  const float unit = scale() * (1 + kWeakNoise * (1 - std::min(weight, 1.0F)));
  x_.correct(centre_of(measured).real(), kCentreNoise * unit);
  y_.correct(centre_of(measured).imag(), kCentreNoise * unit);
  width_.correct(measured.width(), kSizeNoise * unit);
  height_.correct(measured.height(), kSizeNoise * unit);
}

float BoxFilter::surprise(const Box& measured) const {
  const float unit = scale();
  return x_.surprise(centre_of(measured).real(), kCentreNoise * unit) +
         y_.surprise(centre_of(measured).imag(), kCentreNoise * unit) +
         width_.surprise(measured.width(), kSizeNoise * unit) +
         height_.surprise(measured.height(), kSizeNoise * unit);
}

}  // namespace tpu::vision
