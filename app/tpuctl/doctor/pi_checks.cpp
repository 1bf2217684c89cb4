#include <cstdlib>

#include "app/tpuctl/doctor/checks.h"

namespace tpu::ctl {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestRelease = 12;

/// The name that a symbolic link gives; empty for anything else.
std::string link_target(const Computer& computer, const fs::path& link) {
  std::error_code ignored;
  return fs::read_symlink(computer.locate(link), ignored).filename();
}

bool starts_at_boot(const Computer& computer, const std::string& unit) {
  for (const fs::path& folder : computer.list("/etc/systemd/system")) {
    for (const fs::path& wanted : computer.list(folder)) {
      if (folder.extension() == ".wants" && wanted.filename() == unit) return true;
    }
  }
  return false;
}

Finding check_system(const Computer& computer, const std::string& board) {
  const std::string release = '\n' + computer.text("/etc/os-release");
  const auto field = [&](const std::string& name) {
    const size_t line = release.find('\n' + name + "=\"");
    if (line == std::string::npos) return std::string();
    const size_t start = release.find('"', line) + 1;
    return release.substr(start, release.find('"', start) - start);
  };
  const std::string detail = concat(board, " with ", field("PRETTY_NAME"));
  const long version = std::strtol(field("VERSION_ID").c_str(), nullptr, 10);
  if (version == 0 || version >= kOldestRelease) return {"system", Verdict::kOk, detail};
  return {"system", Verdict::kNote, detail + ", whose GStreamer is too old",
          "flash the current Raspberry Pi OS Lite"};
}

Finding check_ssh(const Computer& computer) {
  if (starts_at_boot(computer, "ssh.service") || starts_at_boot(computer, "ssh.socket")) {
    return {"ssh", Verdict::kOk, "it starts at boot"};
  }
  return {"ssh", Verdict::kNote, "it is off, so only a keyboard reaches this Pi",
          "run `sudo systemctl enable --now ssh`"};
}

Finding check_uart(const Computer& computer) {
  std::string port = link_target(computer, "/dev/serial0");
  // On a Pi 5 that is the debug connector.
  const bool is_pi_5 = port == "ttyAMA10";
  if (is_pi_5) port = "ttyAMA0";
  if (port.empty() || !computer.has("/dev/" + port)) {
    return {
        "uart", Verdict::kNote, "it is off, so pins 8 and 10 cannot reach a flight controller",
        concat("run `sudo tpuctl setup`, or put ", is_pi_5 ? "dtparam=uart0=on" : "enable_uart=1",
               " in /boot/firmware/config.txt, and restart")};
  }
  if (computer.text("/proc/cmdline").find("console=" + port) != std::string::npos) {
    return {"uart", Verdict::kNote,
            concat("the console is on ", port, ", and would talk over a flight controller"),
            "run `sudo tpuctl setup`, or remove console=serial0,115200 from "
            "/boot/firmware/cmdline.txt, and restart"};
  }
  if (starts_at_boot(computer, "serial-getty@" + port + ".service")) {
    return {"uart", Verdict::kNote,
            concat("a login prompt is on ", port, ", and would talk over a flight controller"),
            concat("run `sudo systemctl disable --now serial-getty@", port, "`")};
  }
  return {"uart", Verdict::kOk, concat("/dev/", port, " is on pins 8 and 10, with no console")};
}

Finding check_desktop(const Computer& computer) {
  if (!computer.has("/etc/systemd/system/display-manager.service") ||
      link_target(computer, "/etc/systemd/system/default.target") == "multi-user.target") {
    return {"desktop", Verdict::kOk, "none starts, so the service can have the display"};
  }
  return {"desktop", Verdict::kNote, "it starts at boot, and keeps the display from the service",
          "run `sudo systemctl set-default multi-user.target`, and restart"};
}

Finding check_composite(const Computer& computer, const fs::path& connector) {
  if (computer.text(connector / "enabled") != "enabled") {
    return {"composite", Verdict::kNote, "it is there, but switched off",
            "add video=Composite-1:720x480@60ie,tv_mode=NTSC or "
            "video=Composite-1:720x576@50ie,tv_mode=PAL to /boot/firmware/cmdline.txt"};
  }
  // The preferred mode comes first.
  const bool pal = computer.text(connector / "modes").starts_with("720x576");
  return {"composite", Verdict::kOk,
          concat(pal ? "PAL" : "NTSC", ", which a flight controller's OSD must be set to as well")};
}

}  // namespace

void check_pi_setup(Findings& findings, const Computer& computer) {
  const std::string board = computer.pi_model();
  if (board.empty()) return;
  findings.insert(findings.end(), {check_system(computer, board), check_ssh(computer),
                                   check_uart(computer), check_desktop(computer)});
  for (const fs::path& connector : computer.list("/sys/class/drm")) {
    if (connector.filename().string().find("Composite") == std::string::npos) continue;
    findings.push_back(check_composite(computer, connector));
  }
}

}  // namespace tpu::ctl
