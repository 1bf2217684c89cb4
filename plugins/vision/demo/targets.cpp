// The props that the built-in model finds.
#include "plugins/vision/demo/shapes.h"

namespace tpu::vision::demo {
namespace {

constexpr Color kCloth = 0xFAFAF6, kCharcoal = 0x24262C;

/// Upright, with x along `right`.
struct Wall {
  Vector at(float x, float y) const { return foot + right * x + up * y; }
  void panel(Brush& brush, float left, float low, float width, float height, Color color) const {
    brush.face({at(left, low), at(left + width, low), at(left + width, low + height),
                at(left, low + height)},
               color);
  }

  Vector foot, right, up;
};

/// Two banners and a chequered lintel.
void draw_square(Brush& brush, const Wall& wall, Color fabric, float light, bool plain) {
  constexpr float kHalf = 2.3F, kBand = 0.62F, kOpening = 3.5F;
  const Color color = dim(fabric, light), cloth = dim(kCloth, light);
  const float reach = brush.is_shadow() ? kOpening : kOpening + kBand;
  for (const float left : {-kHalf, kHalf - kBand}) {
    wall.panel(brush, left, 0, kBand, reach, color);
    if (plain) continue;
    wall.panel(brush, left, 0, kBand, 0.25F, kCharcoal);
    for (const float y : {0.9F, 1.5F, 2.1F}) {
      brush.face({wall.at(left + 0.1F, y), wall.at(left + kBand - 0.1F, y),
                  wall.at(left + kBand / 2, y + 0.42F)},
                 cloth);
    }
  }
  wall.panel(brush, -kHalf, kOpening, 2 * kHalf, kBand, color);
  if (plain) return;
  constexpr int kChecks = 14;
  constexpr float kCheck = 0.22F, kLeft = -kChecks * kCheck / 2, kLow = kOpening + 0.09F;
  wall.panel(brush, kLeft, kLow, kChecks * kCheck, 2 * kCheck, cloth);
  for (int check = 0; check < kChecks; ++check)
    wall.panel(brush, kLeft + check * kCheck, kLow + check % 2 * kCheck, kCheck, kCheck, kCharcoal);
}

/// A striped hoop, whose ends stand on the ground.
void draw_hoop(Brush& brush, const Wall& wall, Color fabric, float light, bool plain) {
  constexpr int kPieces = 26;
  constexpr float kOuter = 2.5F, kInner = 1.9F, kCentre = 1.75F, kSweep = 0.76F * kTurn;
  const auto point = [&](float piece, float radius) {
    const Vector way = bearing((std::min<float>(piece, kPieces) / kPieces - 0.5F) * kSweep);
    return wall.at(way.x * radius, std::max(kCentre + way.z * radius, 0.0F));
  };
  // Pieces overlap a little, or the background would show through their smoothed edges.
  const float length = brush.is_shadow() ? 1 : 1.2F;
  for (int piece = 0; piece < kPieces; ++piece) {
    const bool stripe = !plain && piece % 6 < 2;
    const float from = static_cast<float>(piece), to = from + length;
    brush.face({point(from, kInner), point(from, kOuter), point(to, kOuter), point(to, kInner)},
               dim(stripe ? kCloth : fabric, light));
  }
  for (const float left : {-1.85F, 1.15F}) wall.panel(brush, left, 0, 0.7F, 0.5F, kCharcoal);
}

}  // namespace

void draw_gate(Brush& brush, Prop gate) {
  const Color fabric = gate.looks.pick(kFabrics);
  const auto draw = gate.looks.chance(0.6F) ? draw_square : draw_hoop;
  const Vector ahead = bearing(gate.heading);
  const Vector front = brush.to_eye(gate.place).dot(ahead) > 0 ? ahead : ahead * -1;
  Wall wall{gate.place, bearing(gate.heading + kTurn / 4) * gate.size, kUp * gate.size};
  if (!brush.is_shadow()) {
    // Its dark back, a little way behind, gives it depth.
    draw(brush, {wall.foot - front * 0.16F, wall.right, wall.up}, fabric, 0.5F, true);
  }
  draw(brush, wall, fabric, brush.light(front) + 0.1F, brush.is_shadow());
}

void draw_pad(Brush& brush, Prop pad) {
  struct Paint {
    Color field, mark;
  };
  constexpr Paint kPaints[] = {{0x30343C, 0xFFD228}, {0xF47418, kCloth}, {0x2058C0, kCloth}};
  const Paint paint = pad.looks.pick(kPaints);
  const float heading = pad.heading + pad.looks.between(-0.7F, 0.7F), radius = 1.9F * pad.size;
  const Wall mat{pad.place, bearing(heading + kTurn / 4) * radius, bearing(heading) * radius};
  const auto circle = [&](float size, Color color) {
    brush.disc(mat.foot, mat.right * size, mat.up * size, color);
  };
  circle(1, paint.field);
  circle(0.9F, paint.mark);
  circle(0.78F, paint.field);
  for (const float left : {-0.36F, 0.2F}) mat.panel(brush, left, -0.45F, 0.16F, 0.9F, paint.mark);
  mat.panel(brush, -0.3F, -0.08F, 0.6F, 0.16F, paint.mark);
}

void draw_cone(Brush& brush, Prop cone) {
  constexpr int kFacets = 12;
  const Color orange = mix(0xFF4A10, 0xFF8018, cone.looks.between(0, 1));
  const float height = 1.3F * cone.size, radius = 0.4F * cone.size;
  const auto point = [&](const Vector& way, float share) {
    return cone.place + way * (radius * (1 - 0.88F * share)) + kUp * (height * share);
  };
  const Vector across = brush.across(cone.place), back = across * -1;
  if (!brush.is_shadow()) {
    brush.disc(cone.place, bearing(cone.heading + 0.6F) * (radius * 1.6F),
               bearing(cone.heading + 0.6F + kTurn / 4) * (radius * 1.6F), dim(orange, 0.62F), 4);
  }
  brush.face({point(across, 0), point(across, 1), point(back, 1), point(back, 0)}, orange);
  if (brush.is_shadow()) return;

  const auto band = [&](float low, float high, Color color) {
    for (int facet = 0; facet < kFacets; ++facet) {
      const Vector from = bearing(facet * kTurn / kFacets);
      const Vector to = bearing((facet + 1.15F) * kTurn / kFacets);
      const Vector normal = (from + to) * 0.5F + kUp * 0.27F;
      if (normal.dot(brush.to_eye(cone.place)) <= 0) continue;
      brush.face({point(from, low), point(to, low), point(to, high), point(from, high)},
                 dim(color, brush.light(normal) + 0.05F));
    }
  };
  band(0, 1, orange);
  band(0.45F, 0.68F, kCloth);
}

}  // namespace tpu::vision::demo
