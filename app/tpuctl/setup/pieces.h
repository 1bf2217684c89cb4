// Comparing two versions of a file, as its lines or its words.
#pragma once

#include <string>
#include <vector>

namespace tpu::ctl {

using Pieces = std::vector<std::string>;

/// A line keeps its carriage return, which no comparison here heeds.
Pieces lines_of(std::string_view text);
/// Lines that are new get the line ends of `like`.
std::string text_of(const Pieces& lines, std::string_view like);

/// Each piece that goes, after "- ", and each that comes, after "+ ".
Pieces differences(const Pieces& before, const Pieces& after);

/// Takes what turned `original` into `written` out of `edited`, and keeps every later edit.
Pieces take_back(const Pieces& original, const Pieces& written, const Pieces& edited);

}  // namespace tpu::ctl
