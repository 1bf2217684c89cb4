#include "plugins/vision/draw/accents.h"

#include <cstdint>
#include <utility>

#include "plugins/vision/text.h"

namespace tpu::vision {
namespace {

/// Each of `characters` is the letter at the same place in `letters`, with the mark. Of two marks
/// on one letter, only the second is kept.
struct Family {
  char32_t mark;
  std::u32string_view characters, letters;
};

constexpr Family kFamilies[] = {
    {0x000, U"ıĦħŦŧĿŀІі\u00A0‘’“”«»‐‑–—−×·•µ", U"iHhTtLlIi ''\"\"<>-----x--u"},
    {0x300, U"ÀÈÌÒÙàèìòùẦầẰằỀềỒồỜờỪừỲỳ", U"AEIOUaeiouAaAaEeOoOoUuYy"},
    {0x301, U"ÁÉÍÓÚÝáéíóúýĆćĹĺŃńŔŕŚśŹźẤấẮắẾếỐốỚớỨứ", U"AEIOUYaeiouyCcLlNnRrSsZzAaAaEeOoOoUu"},
    {0x302, U"ÂÊÎÔÛâêîôûĈĉĜĝĤĥĴĵŜŝŴŵŶŷẬậỆệỘộ", U"AEIOUaeiouCcGgHhJjSsWwYyAaEeOo"},
    {0x303, U"ÃÑÕãñõĨĩŨũẪẫẴẵẼẽỄễỖỗỠỡỮữỸỹ", U"ANOanoIiUuAaAaEeEeOoOoUuYy"},
    {0x304, U"ĀāĒēĪīŌōŪū", U"AaEeIiOoUu"},
    {0x306, U"ĂăĔĕĞğĬĭŎŏŬŭẶặ", U"AaEeGgIiOoUuAa"},
    {0x307, U"ĊċĖėĠġİŻż", U"CcEeGgIZz"},
    {0x308, U"ÄËÏÖÜäëïöüÿŸЁёЇї", U"AEIOUaeiouyYЕеIi"},
    {0x309, U"ẢảẨẩẲẳẺẻỂểỈỉỎỏỔổỞởỦủỬửỶỷ", U"AaAaAaEeEeIiOoOoOoUuUuYy"},
    {0x30A, U"ÅåŮů", U"AaUu"},
    {0x30B, U"ŐőŰű", U"OoUu"},
    {0x30C, U"ČčĎďĚěĽľŇňŘřŠšŤťŽžǍǎǏǐǑǒǓǔ", U"CcDdEeLlNnRrSsTtZzAaIiOoUu"},
    {0x31B, U"ƠơƯư", U"OoUu"},
    {0x323, U"ẠạẸẹỊịỌọỢợỤụỰựỴỵ", U"AaEeIiOoOoUuUuYy"},
    {0x327, U"ÇçĢģĶķĻļŅņŖŗŞşŢţȘșȚț", U"CcGgKkLlNnRrSsTtSsTt"},
    {0x328, U"ĄąĘęĮįŲų", U"AaEeIiUu"},
    {0x338, U"ØøŁłĐđÐð", U"OoLlDdDd"},
};

constexpr std::pair<char32_t, std::u32string_view> kLigatures[] = {
    {U'ß', U"ss"}, {U'Æ', U"AE"}, {U'æ', U"ae"}, {U'Œ', U"OE"}, {U'œ', U"oe"},
    {U'Ĳ', U"IJ"}, {U'ĳ', U"ij"}, {U'Þ', U"Th"}, {U'þ', U"th"}, {U'…', U"..."}};

}  // namespace

char32_t take_character(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t length = utf8_length(text);
  char32_t character = length > 1 ? lead & (0x7F >> length) : lead;
  for (size_t i = 1; i < length; ++i) character = character << 6 | (text[i] & 0x3F);
  text.remove_prefix(length > 1 ? length : 1);
  return character;
}

Spelling spell(char32_t character) {
  for (const Family& family : kFamilies) {
    const size_t place = family.characters.find(character);
    if (place != std::u32string_view::npos) return {family.letters.substr(place, 1), family.mark};
  }
  for (const auto& [ligature, letters] : kLigatures) {
    if (ligature == character) return {letters};
  }
  if (character == U'°') return {U" ", 0x30A};
  return {};
}

}  // namespace tpu::vision
