// The catalogue's retrained models, which are built here from their base's files and a difference.
#pragma once

#include <filesystem>

#include "app/common/json.h"
#include "app/tpuctl/download/sources.h"

namespace tpu::ctl {

/// Builds the files of an entry that has a base, from the base's installed ones and NAME.difference
/// in that folder. The entry must outlive it.
Source retrained_source(const store::Entry& entry, const std::filesystem::path& differences);

/// What models/catalogue.json needs of a retrained model, but for its summary and licence. Throws
/// Error unless `compiled_template` and its twin are the two files of a catalogue entry.
Json catalogue_entry(const std::string& name, ByteView plain, ByteView graft,
                     const Model& compiled_template, const Model& twin);

}  // namespace tpu::ctl
