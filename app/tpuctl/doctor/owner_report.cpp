#include "app/tpuctl/doctor/owner_report.h"

#include <nettle/base64.h>
#include <sys/utsname.h>

#include "app/common/own_files.h"
#include "app/tpuctl/doctor/child.h"
#include "plugins/vision/text.h"

namespace tpu::ctl {
namespace {

/// Also one that is misspelt.
bool is_password(const std::string& key) { return key.find("pas") != key.npos; }

bool is_url(const Json& value) { return json_text(value).find("://") != std::string::npos; }

/// A URL keeps only its scheme, as the rest may hold a password, a key or an address.
std::string without_urls(std::string text) {
  for (size_t at = 0; (at = text.find("://", at)) != text.npos;) {
    at += 3;
    text.replace(at, text.find_first_of(" \n", at) - at, "***");
  }
  return text;
}

/// Takes out each number that is fine enough to be a latitude or a longitude.
std::string without_degrees(std::string text) {
  constexpr size_t kFewestDecimals = 4;
  constexpr const char* kDigits = "0123456789";
  for (size_t point = 0; (point = text.find('.', point + 1)) != text.npos;) {
    const size_t start = text.find_last_not_of(kDigits, point - 1) + 1;
    const size_t end = std::min(text.find_first_not_of(kDigits, point + 1), text.size());
    if (start < point && end - point > kFewestDecimals)
      text.replace(point = start, end - start, "***");
  }
  return text;
}

/// For text that may quote the configuration or the flight.
std::string made_public(const std::string& text, const Json& values) {
  std::string kept;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = vision::take_until(rest, "\n");
    kept.append(line.starts_with("Sighting:") ? "Sighting: ***" : line) += '\n';
  }
  for (const auto& [key, value] : values.items()) {
    if (!value.is_string() || !(is_password(key) || is_url(value))) continue;
    const auto secret = value.get<std::string>();
    if (!secret.empty()) kept = vision::replace_all(kept, secret, "***");
  }
  return without_degrees(without_urls(kept));
}

std::string html_section(const char* title, std::string text) {
  for (const auto& [sign, entity] : {std::pair("&", "&amp;"), {"<", "&lt;"}}) {
    text = vision::replace_all(text, sign, entity);
  }
  return concat("<h2>", title, "</h2>\n<pre>\n", text.empty() ? "none\n" : text, "</pre>\n");
}

std::string html_picture(const std::string& jpeg) {
  if (jpeg.empty()) return html_section("Frame", "");
  std::string encoded(BASE64_ENCODE_RAW_LENGTH(jpeg.size()), '\0');
  base64_encode_raw(encoded.data(), jpeg.size(), reinterpret_cast<const uint8_t*>(jpeg.data()));
  return "<h2>Frame</h2>\n<img alt=\"A frame of the feed\" src=\"data:image/jpeg;base64," +
         encoded + "\">\n";
}

std::string versions_text(const Computer& computer) {
  utsname system{};
  uname(&system);
  Table rows = {
      {"program", std::string(vision::trim(output_of({own_feed(), "--version"}).value_or("")))},
      {"board", computer.pi_model()},
      {"sensor", computer.ribbon_sensor()},
      {"kernel", concat(system.release, " on ", system.machine)}};
  const std::string release = computer.text("/etc/os-release");
  for (std::string_view line : vision::split(release, "\n")) {
    if (vision::take_until(line, "=") == "PRETTY_NAME")
      rows.push_back({"system", vision::replace_all(line, "\"", "")});
  }
  // It fails if any of them is missing, and lists the others all the same.
  Child packages({"dpkg-query", "--show", "tpuinfer", "libgstreamer1.0-0", "gstreamer1.0-libcamera",
                  "libusb-1.0-0", "raspi-firmware", "network-manager"});
  packages.wait(kLongestStart);
  const std::string listing = packages.output();
  for (const std::string_view line : vision::split(listing, "\n")) {
    const auto fields = vision::split(line, "\t");
    if (fields.size() == 2) rows.emplace_back(fields.begin(), fields.end());
  }
  return table_text(rows);
}

/// With no serial numbers.
std::string usb_text(const Computer& computer) {
  Table rows;
  for (const std::filesystem::path& device : computer.list("/sys/bus/usb/devices")) {
    const auto field = [&](const char* name) { return computer.text(device / name); };
    if (field("idVendor").empty()) continue;
    rows.push_back({device.filename(), field("idVendor") + ':' + field("idProduct"),
                    "release " + field("bcdDevice"), field("speed") + " Mbit/s", field("bMaxPower"),
                    field("manufacturer") + ' ' + field("product")});
  }
  return table_text(rows);
}

std::string configuration_text(const Json& values) {
  Table rows;
  for (const auto& [key, value] : values.items()) {
    const bool is_secret = is_password(key) || is_url(value) || key.ends_with(".user");
    rows.push_back({key, is_secret ? "***" : json_text(value)});
  }
  return table_text(rows);
}

}  // namespace

std::string owner_report(const Computer& computer, const ServiceFeed& feed,
                         const std::string& summary, const BenchRun& run) {
  const auto quoting = [&](const std::string& text) { return made_public(text, feed.values()); };
  Table rates = run.rates;
  if (const auto heat =
          vision::parse_real(computer.text("/sys/class/thermal/thermal_zone0/temp"))) {
    rates.push_back({"the processor", fixed(*heat / 1000, 1) + " degrees Celsius"});
  }
  return concat(
      "<!doctype html>\n<meta charset=\"utf-8\">\n<meta name=\"version\" content=\"1\">\n",
      "<title>tpuinfer's report</title>\n<style>pre { white-space: pre-wrap }</style>\n",
      html_section("Checks", quoting(summary)), html_section("Versions", versions_text(computer)),
      html_section("USB", usb_text(computer)), html_section("Rates", table_text(rates)),
      html_section("Each thread's CPU", table_text(run.threads)),
      html_section("Log and warnings", quoting(run.log)),
      html_section("Configuration", configuration_text(feed.values())),
      html_section("Pipelines", quoting(feed.check())), html_picture(run.frame));
}

}  // namespace tpu::ctl
