// The properties of tpuinfer, and what they mean to its engine.
#pragma once

#include "plugins/gst/engine/engine.h"
#include "plugins/gst/glue/properties.h"

namespace tpu::gst {

enum class Mode { kAuto, kLive, kBlocking };

std::vector<GParamSpec*> infer_properties();

vision::AnalyzerOptions analyzer_options(const Properties& properties);
Tuning tuning_of(const Properties& properties);

/// A new structure, for the property `stats`.
GstStructure* stats_structure(const EngineStats& stats);

}  // namespace tpu::gst
