"""A new card of Raspberry Pi OS, as far as tpuctl reads one.

The boot files have the settings and sections with which each release starts.
"""
import os
from pathlib import Path

from harness import ROOT

CONFIG, CMDLINE = "boot/firmware/config.txt", "boot/firmware/cmdline.txt"
FEED = "etc/tpuinfer/drone-feed.toml"
KEYFILE = "etc/NetworkManager/system-connections/tpuinfer.nmconnection"
SERVICE = "etc/systemd/system/multi-user.target.wants/drone-feed.service"
SETTINGS = """# Interfaces that are off
#dtparam=i2c_arm=on

dtparam=audio=on
camera_auto_detect=1
display_auto_detect=1
auto_initramfs=1

# The display
dtoverlay=vc4-kms-v3d
max_framebuffers=2
disable_fw_kms_setup=1
disable_overscan=1
arm_boost=1

[cm4]
otg_mode=1

[cm5]
dtoverlay=dwc2,dr_mode=host

"""
WORDS = ("console=serial0,115200 console=tty1 root=PARTUUID=0a1b2c3d-02 rootfstype=ext4 "
         "fsck.repair=yes rootwait")
RELEASES = {
    "bookworm": {CONFIG: SETTINGS + "[all]\n", CMDLINE: WORDS + " cfg80211.ieee80211_regdom=GB"},
    "trixie": {CONFIG: SETTINGS + "[pi5]\ndtoverlay=nospi10\n\n[all]\n",
               CMDLINE: WORDS + " resize ds=nocloud;i=imager\n"},
}


def put(root: Path, files: dict[str, str | bytes]) -> None:
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)


def make_card(root: Path, release: str = "trixie", board: str = "Zero W Rev 1.1",
              sensor: str = "imx219") -> Path:
    put(root, {**RELEASES[release],
               FEED: (ROOT / "debian/drone-feed.toml").read_text(),
               "etc/passwd": f"tpuinfer:x:990:{os.getgid() or 991}::/var/lib/drone-feed:\n",
               "proc/device-tree/model": f"Raspberry Pi {board}\0",
               "sys/class/video4linux/v4l-subdev0/name": f"{sensor} 10-0010\n",
               "usr/sbin/NetworkManager": "", "usr/sbin/dnsmasq": ""})
    return root
