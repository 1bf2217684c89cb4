#pragma once

#include "app/manual/text.h"
#include "app/manual/usage.h"

namespace tpu::manual {

/// By the page's name, such as "tpuctl.1": what goes into its template besides @version@.
using Pages = std::map<std::string, Parts>;

/// The body of a `main` whose arguments are the templates' folder and the output's. It writes the
/// pages and the completion scripts, reports any error, and returns the exit status.
int write_manual(int count, char** arguments, const Usage& program, const Pages& pages);

}  // namespace tpu::manual
