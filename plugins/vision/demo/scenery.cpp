// The props that the built-in model must pass over.
#include <array>

#include "plugins/vision/demo/shapes.h"

namespace tpu::vision::demo {
namespace {

constexpr Color kBark = 0x4A3A2A, kMetal = 0xB8BCC0;

void draw_pole(Brush& brush, const Vector& foot, float radius, float height, Color color) {
  const Vector side = brush.across(foot) * radius, top = foot + kUp * height;
  brush.face({foot - side, foot + side, top + side * 0.7F, top - side * 0.7F}, color);
}

/// The four level directions from the middle of something square to its sides, and round again.
std::array<Vector, 5> sides_of(float heading) {
  const Vector ahead = bearing(heading), right = bearing(heading + kTurn / 4);
  return {ahead, right, ahead * -1, right * -1, ahead};
}

}  // namespace

void draw_tree(Brush& brush, Prop tree) {
  const float radius = tree.size * tree.looks.between(2.2F, 3.8F);
  const Color leaves = mix(0x3C7428, 0x7C9A30, tree.looks.between(0, 1));
  const Vector crown = tree.place + kUp * (radius * 1.5F);
  const Vector across = brush.across(tree.place) * radius, up = kUp * radius;
  draw_pole(brush, tree.place, radius * 0.09F, radius * (brush.is_shadow() ? 0.6F : 1), kBark);
  brush.disc(crown, across * 0.92F, up * 0.88F, dim(leaves, 0.52F), 12);
  if (brush.is_shadow()) return;

  // Clumps of leaves, the darkest first. A distant tree has the first few alone.
  const float distance = tree.place.length(), sunward = brush.sun().dot(across) / radius;
  const int clumps = distance < 60 ? 40 : distance < 110 ? 18 : 8;
  for (int clump = 0; clump < clumps; ++clump) {
    const Vector way = bearing(clump * 2.4F + tree.heading) *
                       (clump < 8 ? 0.66F : 0.92F * std::sqrt(tree.looks.between(0, 1)));
    const float size = (clump < 8    ? 0.4F
                        : clump < 18 ? 0.26F
                                     : 0.15F) *
                       tree.looks.between(0.8F, 1.2F);
    const float light =
        0.72F + 0.2F * way.z + 0.16F * way.x * sunward + tree.looks.between(-0.06F, 0.08F);
    brush.disc(crown + across * way.x + up * (way.z * 0.9F), across * size, up * (size * 0.85F),
               dim(leaves, light), 9);
  }
}

void draw_pine(Brush& brush, Prop pine) {
  const float height = pine.size * pine.looks.between(7, 12);
  const Color needles = mix(0x28583A, 0x3E6E38, pine.looks.between(0, 1));
  const Vector across = brush.across(pine.place);
  const Vector sunward = across * (brush.sun().dot(across) > 0 ? 1 : -1);
  const auto axis = [&](float share) { return pine.place + kUp * (height * share); };
  draw_pole(brush, pine.place, 0.22F, height * 0.16F, kBark);
  const int tiers = brush.is_shadow() ? 1 : 5;
  for (int tier = 0; tier < tiers; ++tier) {
    const float low = 0.15F + 0.15F * tier;
    const Vector side = sunward * (height * (0.25F - 0.042F * tier));
    const Vector tip = axis(tier + 1 == tiers ? 1 : low + 0.36F), hem = axis(low - 0.03F);
    brush.face({axis(low) - side, hem, axis(low) + side, tip}, dim(needles, 0.62F + 0.04F * tier));
    if (!brush.is_shadow())
      brush.face({hem + side * 0.1F, axis(low) + side, tip}, dim(needles, 0.84F + 0.04F * tier));
  }
}

void draw_flag(Brush& brush, Prop flag) {
  const Color fabric = flag.looks.pick(kFabrics);
  const Vector out = bearing(flag.heading + flag.looks.between(1, 2)) * flag.size;
  const auto at = [&](float x, float y) { return flag.place + out * x + kUp * (y * flag.size); };
  brush.face(
      {at(0, 0.8F), at(0.6F, 1), at(0.8F, 2.8F), at(0.7F, 3.6F), at(0.4F, 4.1F), at(0, 4.3F)},
      fabric);
  if (brush.is_shadow()) return;
  brush.face({at(0, 1.7F), at(0.7F, 2.1F), at(0.75F, 2.5F), at(0, 2.1F)}, 0xF0F0EC);
  draw_pole(brush, flag.place, 0.035F, 4.3F * flag.size, kMetal);
}

void draw_bale(Brush& brush, Prop bale) {
  constexpr Color kStraw = 0xE0C070;
  constexpr int kFacets = 12;
  const std::array<Vector, 5> sides = sides_of(bale.looks.between(0, kTurn));
  const float radius = 0.75F * bale.size;
  const Vector centre = bale.place + kUp * radius, eye = brush.to_eye(centre);
  const Vector end = sides[eye.dot(sides[0]) > 0 ? 0 : 2], half = end * (radius * 0.8F);
  const auto spoke = [&](float facet) {
    const Vector way = bearing(facet * kTurn / kFacets);
    return (sides[1] * way.x + kUp * way.z) * radius;
  };
  for (int facet = 0; facet < kFacets; ++facet) {
    const Vector from = spoke(facet), to = spoke(facet + (brush.is_shadow() ? 1 : 1.2F));
    if ((from + to).dot(eye) <= 0) continue;
    brush.face({centre + from - half, centre + to - half, centre + to + half, centre + from + half},
               dim(kStraw, brush.light(from * (1 / radius))));
  }
  for (int ring = 0; ring < (brush.is_shadow() ? 1 : 4); ++ring) {
    const float size = radius * (1 - 0.22F * ring);
    brush.disc(centre + half, sides[1] * size, kUp * size,
               dim(kStraw, brush.light(end) - (ring % 2 ? 0.18F : 0.08F)), kFacets);
  }
}

void draw_tent(Brush& brush, Prop tent) {
  constexpr float kHalf = 1.7F, kEaves = 2.3F;
  const Color fabric = tent.looks.chance(0.4F) ? 0xF4F4F0 : tent.looks.pick(kFabrics);
  const std::array<Vector, 5> sides = sides_of(tent.looks.between(0, kTurn));
  const Vector eaves = tent.place + kUp * kEaves, peak = eaves + kUp, hem = kUp * -0.3F;
  if (brush.is_shadow()) {
    brush.disc(eaves, (sides[0] + sides[1]) * kHalf, (sides[0] - sides[1]) * kHalf, fabric, 4);
    return;
  }
  for (size_t side = 0; side < 4; ++side)
    draw_pole(brush, tent.place + (sides[side] + sides[side + 1]) * kHalf, 0.05F, kEaves, kMetal);
  for (const bool near : {false, true}) {
    for (size_t side = 0; side < 4; ++side) {
      const Vector &out = sides[side], &along = sides[side + 1];
      if ((brush.to_eye(eaves + out * kHalf).dot(out) > 0) != near) continue;
      const Vector left = eaves + (out - along) * kHalf, right = eaves + (out + along) * kHalf;
      brush.face({left, right, right + hem, left + hem}, dim(fabric, brush.light(out) - 0.12F));
      brush.face({left, right, peak}, dim(fabric, brush.light(out * 0.7F + kUp * 0.5F)));
    }
  }
}

void draw_hills(Brush& brush, Dice dice, int count, float height, Color color) {
  constexpr float kDistance = 3000;
  std::array<Vector, 11> outline;
  for (int hill = 0; hill < count; ++hill) {
    const float heading = (hill + dice.between(0, 0.7F)) * kTurn / count;
    const Vector foot = bearing(heading) * kDistance - kUp * 12;
    const Vector side =
        bearing(heading + kTurn / 4) * (kDistance * kTurn / count * dice.between(0.9F, 1.5F));
    const float top = 12 + kDistance * height * dice.between(0.35F, 1);
    const float lean = dice.between(-0.3F, 0.3F);
    for (size_t corner = 0; corner < outline.size(); ++corner) {
      const float x = static_cast<float>(corner) / 5 - 1;
      const float rise = 1.25F - std::sqrt(1.5F * x * x + 0.0625F);
      outline[corner] = foot + side * (x + lean * rise) + kUp * (top * rise);
    }
    brush.face(outline, dim(color, dice.between(0.85F, 1)));
  }
}

}  // namespace tpu::vision::demo
