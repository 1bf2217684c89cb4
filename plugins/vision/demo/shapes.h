// What each kind of prop looks like. Given a shadow's brush, each draws its outline alone.
#pragma once

#include "plugins/vision/demo/brush.h"
#include "plugins/vision/demo/course.h"

namespace tpu::vision::demo {

void draw_gate(Brush& brush, Prop gate);
void draw_pad(Brush& brush, Prop pad);
void draw_cone(Brush& brush, Prop cone);

void draw_tree(Brush& brush, Prop tree);
void draw_pine(Brush& brush, Prop pine);
void draw_flag(Brush& brush, Prop flag);
void draw_bale(Brush& brush, Prop bale);
void draw_tent(Brush& brush, Prop tent);
/// A ring of them, so far away that they never come nearer. `height` is an angle.
void draw_hills(Brush& brush, Dice dice, int count, float height, Color color);

/// Of gates, flags and tents alike, so that colour alone does not give a gate away.
inline constexpr Color kFabrics[] = {0xF03428, 0x1C6CF0, 0xFF8A14, 0xE82C9C, 0x14B8D0, 0x8444E0};

}  // namespace tpu::vision::demo
