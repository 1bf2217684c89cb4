// The places that `tpuctl fetch` takes files from.
#pragma once

#include <memory>
#include <string>

#include "app/tpuctl/download/http.h"
#include "models/store/catalogue.h"

namespace tpu::ctl {

struct Obtained {
  Bytes content;  // whose hash is the catalogue's
  std::string origin;
};

class Source {
 public:
  virtual ~Source() = default;

  /// Throws an Error that names this source, and what was wrong with it.
  virtual Obtained obtain(const store::CatalogueFile& file, const Progress& progress) = 0;
};

/// A folder tree, searched by content; or an http or https URL, below which files have their own
/// names. Throws Error if it is neither.
std::unique_ptr<Source> mirror_source(const std::string& place);
/// The catalogue's own URLs.
std::unique_ptr<Source> internet_source();

}  // namespace tpu::ctl
