#pragma once

#include <string_view>

namespace tpu::vision {

/// Takes the first character off UTF-8 text, which must not be empty. A byte that is not valid
/// there is read as Latin-1.
char32_t take_character(std::string_view& text);

/// A character as strokes can show it.
struct Spelling {
  std::u32string_view letters;  // ASCII or Russian; empty if the character has no such spelling
  char32_t mark = 0;            // a combining character to draw on them
};

/// For Latin letters with accents, ligatures and typographic punctuation.
Spelling spell(char32_t character);

}  // namespace tpu::vision
