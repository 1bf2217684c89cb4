#include "app/tpuctl/setup/hotspot.h"

#include <qrencode.h>

#include <memory>
#include <random>

#include "plugins/vision/text.h"
#include "tpuinfer/error.h"

namespace tpu::ctl {
namespace {

constexpr int kQuietModules = 4;

std::string random_letters(std::string_view alphabet, size_t length) {
  std::random_device source("/dev/urandom");
  std::uniform_int_distribution<size_t> pick(0, alphabet.size() - 1);
  std::string word;
  while (word.size() < length) word += alphabet[pick(source)];
  return word;
}

std::string random_uuid() {
  const auto hex = [](size_t length) { return random_letters("0123456789abcdef", length); };
  return concat(hex(8), '-', hex(4), "-4", hex(3), "-8", hex(3), '-', hex(12));
}

/// In a keyfile, "\s" is a space, and a backslash before anything else only protects it.
std::string unescaped(std::string_view value) {
  std::string plain;
  for (size_t i = 0; i < value.size(); ++i) {
    const bool is_escape = value[i] == '\\' && i + 1 < value.size();
    i += is_escape;
    plain += is_escape && value[i] == 's' ? ' ' : value[i];
  }
  return plain;
}

std::string qr_field(std::string_view text) {
  std::string field;
  for (const char letter : text) {
    if (std::string_view("\\;,:\"").find(letter) != std::string_view::npos) field += '\\';
    field += letter;
  }
  return field;
}

}  // namespace

std::string random_word(size_t length) {
  return random_letters("abcdefghjkmnpqrstuvwxyz23456789", length);
}

Hotspot Hotspot::in_keyfile(std::string_view keyfile) {
  Hotspot hotspot;
  for (std::string_view line : vision::split(keyfile, "\r\n")) {
    const std::string_view key = vision::trim(vision::take_until(line, "="));
    if (key == "ssid")
      hotspot.name = vision::replace_all(unescaped(vision::trim(line)), "\\;", ";");
    if (key == "psk") hotspot.password = unescaped(vision::trim(line));
  }
  return hotspot;
}

// Its priority puts it before the user's own network. A Zero W's radio refuses the key for
// protected management frames, which NetworkManager turns on unless pmf is 1.
std::string Hotspot::keyfile() const {
  return concat("[connection]\nid=tpuinfer\nuuid=", random_uuid(),
                "\ntype=wifi\nautoconnect-priority=20\n\n[wifi]\nmode=ap\nband=bg\nssid=", name,
                "\npowersave=2\n\n[wifi-security]\nkey-mgmt=wpa-psk\nproto=rsn;\npairwise=ccmp;\n"
                "group=ccmp;\npmf=1\npsk=",
                password, "\n\n[ipv4]\nmethod=shared\naddress1=", kHotspotAddress,
                "/24\n\n[ipv6]\nmethod=disabled\n");
}

std::string Hotspot::qr_code(bool sets_colours) const {
  const std::string text = concat("WIFI:T:WPA;S:", qr_field(name), ";P:", qr_field(password), ";;");
  const std::unique_ptr<QRcode, void (*)(QRcode*)> code(
      QRcode_encodeString8bit(text.c_str(), 0, QR_ECLEVEL_L), QRcode_free);
  if (!code) return "";
  const auto is_light = [&](int x, int y) {
    const bool is_inside = x >= 0 && y >= 0 && x < code->width && y < code->width;
    return !is_inside || (code->data[y * code->width + x] & 1) == 0;
  };
  // A character shows two modules, one above the other. Its ink is the light one.
  constexpr const char* kBlocks[] = {" ", "\u2584", "\u2580", "\u2588"};
  std::string lines;
  for (int y = -kQuietModules; y < code->width + kQuietModules; y += 2) {
    if (sets_colours) lines += "\033[40;97m";
    for (int x = -kQuietModules; x < code->width + kQuietModules; ++x) {
      lines += kBlocks[2 * is_light(x, y) + is_light(x, y + 1)];
    }
    lines += sets_colours ? "\033[0m\n" : "\n";
  }
  return lines;
}

}  // namespace tpu::ctl
