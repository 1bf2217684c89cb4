#include "app/tpuctl/setup/advice.h"

#include <unistd.h>

#include <iostream>

#include "app/tpuctl/setup/toml_text.h"
#include "tpuinfer/error.h"

namespace tpu::ctl {
namespace {

Table controller_steps(const Answers& answers, int baud) {
  if (answers.controller == "betaflight") {
    return {{"In Betaflight, save and restart after each step:"},
            {concat("  Ports: turn on Configuration/MSP for that UART, at ", baud, ".")},
            {"  OSD: place the first custom message, which shows alerts from 2025.12 on."}};
  }
  if (answers.controller == "inav") {
    return {
        {concat("In INAV's Ports, turn on MSP for that UART, at ", baud, ". Save and restart.")}};
  }
  if (answers.controller == "ardupilot") {
    return {{"In ArduPilot, set these for TELEM2, and restart it:"},
            {concat("  SERIAL2_PROTOCOL = 2, SERIAL2_BAUD = ", baud / 1000,
                    " and, where it exists, BRD_SER2_RTSCTS = 0")}};
  }
  return {{"In PX4, set MAV_1_CONFIG = TELEM 2 and restart it. Then set these, and restart again:"},
          {concat("  SER_TEL2_BAUD = ", baud, ", MAV_1_MODE = Normal, MAV_1_FORWARD = 1")}};
}

void print_hotspot(const Hotspot& hotspot, const Json& values) {
  const auto text = [&](const char* key) { return value_or(values, key, std::string()); };
  print_table({{"From its next start, the Pi leaves your network and makes its own. Keep these:"}});
  print_table({{"Wi-Fi", hotspot.name, "password " + hotspot.password},
               {"The page", concat("http://", text("web.listen"), '/'),
                concat("user ", text("web.user"), ", password ", text("web.password"))},
               {"SSH", kHotspotAddress}},
              "  ");
  print_table({{"A 2.4 GHz hotspot can drown a 2.4 GHz control link, so do a range test."},
               {"A phone's camera joins it from this:"}});
  std::cout << hotspot.qr_code(isatty(STDOUT_FILENO) != 0);
}

}  // namespace

void print_advice(const Aircraft& aircraft, const Answers& answers) {
  const Json& values = aircraft.configuration();
  if (answers.has_controller()) {
    print_table(
        {{}, {"Wire the Pi's pin 8 to the flight controller's RX, 10 to its TX and 6 to ground."}});
    print_table(controller_steps(
        answers, value_or(values, answers.speaks_msp() ? "msp.baud" : "mavlink.baud", 115200)));
  }
  print_table({{}});
  if (aircraft.hotspot()) {
    print_hotspot(*aircraft.hotspot(), values);
  } else if (answers.video == "analogue") {
    print_table(
        {{concat("Wire the TV pad to the transmitter or the flight controller's camera input, ",
                 "and set its OSD to ", aircraft.is_pal() ? "PAL." : "NTSC.")}});
  } else {
    print_table(
        {{concat("The video goes as RTP to ", value_or(values, "udp.destination", std::string()),
                 ", which is `destination` under [udp]. wfb-ng listens on 5602.")}});
  }
  print_table(
      {{}, {"Now run `sudo reboot`. After that, `sudo tpuctl doctor` says what is ready."}});
}

}  // namespace tpu::ctl
