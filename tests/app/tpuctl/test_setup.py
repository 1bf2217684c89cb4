"""tpuctl setup, on cards in a scratch folder."""
import itertools
import os
import re
import shutil
import subprocess
import tomllib
import unittest

from feed_harness import run_feed
from harness import BIN, CORPUS, ROOT, needs_corpus, output_of
from pi_card import CMDLINE, CONFIG, FEED, KEYFILE, RELEASES, SERVICE, WORDS, make_card, put
from tpuctl_case import TpuctlCase

VIDEOS = ["wifi", "analogue", "udp"]
LINKS = {"none": None, "betaflight": "msp", "inav": "msp", "ardupilot": "mavlink", "px4": "mavlink"}
ADVICE = {"none": "sudo reboot", "betaflight": "Configuration/MSP", "inav": "INAV's Ports",
          "ardupilot": "SERIAL2_BAUD = 115 ", "px4": "SER_TEL2_BAUD = 115200"}
GOGGLES = ["--video", "analogue", "--controller", "betaflight", "--tilt", "30"]
PHONE = ["--video", "wifi", "--controller", "ardupilot", "--tilt", "45"]
POWER_CUT = 99


def in_force(config, filters=("pi0", "pi0w")):
    """The lines that a board's firmware obeys."""
    lines, applies = [], True
    for line in (line.split("#")[0].strip() for line in config.splitlines()):
        if line.startswith("["):
            applies = line[1:-1] in ("all", *filters)
        elif line and applies:
            lines.append(line)
    return lines


class SetupCase(TpuctlCase):
    def setUp(self):
        super().setUp()
        self.new_card()

    def new_card(self, *arguments, **options):
        shutil.rmtree(self.folder / "card", ignore_errors=True)
        self.card = make_card(self.folder / "card", *arguments, **options)

    def setup(self, *flags, **options):
        options.setdefault("env", {key: value for key, value in os.environ.items()
                                   if key != "TPUINFER_MIRROR"})
        return "".join(self.tpuctl("setup", "--root", self.card, "--yes", *flags, **options))

    def everything(self):
        return {str(path.relative_to(self.card)):
                os.readlink(path) if path.is_symlink() else path.is_dir() or path.read_bytes()
                for path in self.card.rglob("*")}

    def text(self, name):
        return (self.card / name).read_bytes().decode("latin-1")

    def edit(self, name, old, new):
        self.assertIn(old, self.text(name))
        put(self.card, {name: self.text(name).replace(old, new, 1).encode("latin-1")})

    def feed(self):
        return tomllib.loads((self.card / FEED).read_text())

    def assert_valid(self):
        done = run_feed("--config", self.card / FEED, "--check")
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def there_and_back(self, *flags):
        """Gives the card's text files and what setup printed."""
        before = self.everything()
        printed = self.setup(*flags)
        after = self.everything()
        texts = {name: self.text(name) for name in (CONFIG, CMDLINE, FEED)}
        self.assertIn("No file needs to change", self.setup(*flags))
        self.setup()
        state = "var/lib/tpuinfer/setup.json"
        self.assertEqual(self.everything() | {state: ""}, after | {state: ""})
        self.setup("--undo")
        self.assertEqual(self.everything(), before)
        return texts, printed


class Choices(SetupCase):
    def test_every_choice_on_both_releases(self):
        for release, video, controller in itertools.product(RELEASES, VIDEOS, LINKS):
            with self.subTest(release=release, video=video, controller=controller):
                self.new_card(release)
                texts, printed = self.there_and_back("--video", video, "--controller", controller,
                                                     "--tilt", 30, "--hfov", 70.5)
                link, is_analogue = LINKS[controller], video == "analogue"
                lines = in_force(RELEASES[release][CONFIG])
                lines[lines.index("dtoverlay=vc4-kms-v3d")] += ",composite" * is_analogue
                self.assertEqual(in_force(texts[CONFIG]),
                                 lines + ["enable_uart=1", "dtoverlay=disable-bt"] * bool(link))
                self.assertEqual(texts[CMDLINE].split(),
                                 RELEASES[release][CMDLINE].split()[bool(link):]
                                 + ["video=Composite-1:720x480@60ie,tv_mode=NTSC"] * is_analogue)
                self.assertNotIn("\n", texts[CMDLINE].rstrip("\n"))
                feed = tomllib.loads(texts[FEED])
                output = {"wifi": "web", "analogue": "display", "udp": "udp"}[video]
                self.assertEqual({"web", "display", "udp", "msp", "mavlink"} & set(feed),
                                 {output, link} - {None})
                self.assertEqual((feed["view"]["pitch_degrees"], feed["view"]["hfov_degrees"]),
                                 (-30, 70.5))
                self.assertIn(ADVICE[controller], printed)

    def test_each_board_gets_its_own_profile_and_uart(self):
        full_uart = ["enable_uart=1", "dtoverlay=disable-bt"]
        for board, filters, encoder, width, port, added in [
                ("Zero 2 W Rev 1.0", ["pi02"], "v4l2", 1280, "serial0", full_uart),
                ("Zero Rev 1.3", ["pi0"], "v4l2", 640, "serial0", ["enable_uart=1"]),
                ("4 Model B Rev 1.5", ["pi4"], "v4l2", 1280, "serial0", full_uart),
                ("5 Model B Rev 1.0", ["pi5"], "x264", 1280, "ttyAMA0", ["dtparam=uart0=on"])]:
            with self.subTest(board):
                self.new_card(board=board)
                before = in_force(self.text(CONFIG), filters)
                self.setup("--video", "udp", "--controller", "px4", "--tilt", 0)
                feed = self.feed()
                self.assertEqual(
                    (feed["encoder"]["kind"], feed["camera"]["width"], feed["mavlink"]["serial"]),
                    (encoder, width, f"/dev/{port}"))
                self.assertEqual(in_force(self.text(CONFIG), filters), before + added)
                self.assert_valid()

    def test_one_choice_after_another_keeps_the_passwords(self):
        self.new_card(board="4 Model B Rev 1.5")
        before = self.everything()
        self.setup(*PHONE)
        first = self.feed(), self.text(CONFIG), re.findall("(?:ssid|psk)=.*", self.text(KEYFILE))
        self.assert_valid()
        self.setup(*GOGGLES)
        self.assertIn("enable_tvout=1", in_force(self.text(CONFIG)))
        self.assertFalse((self.card / KEYFILE).exists())
        self.assert_valid()
        self.setup("--video", "udp", "--controller", "none")
        self.assertEqual([self.text(name) for name in (CONFIG, CMDLINE)],
                         [*RELEASES["trixie"].values()])
        self.setup(*PHONE)
        self.assertEqual(
            (self.feed(), self.text(CONFIG), re.findall("(?:ssid|psk)=.*", self.text(KEYFILE))),
            first)
        self.setup("--undo")
        self.assertEqual(self.everything(), before)

    def test_the_lens_is_that_of_the_picture(self):
        for sensor, board, angle in [("imx219", "Zero W", 62.2), ("imx708", "Zero W", 51.9),
                                     ("imx708_wide_noir", "Zero 2 W", 102),
                                     ("imx477", "Zero W", None)]:
            self.new_card(board=board, sensor=sensor)
            printed = self.setup(*PHONE)
            self.assertEqual(self.feed()["view"].get("hfov_degrees"), angle)
            self.assertEqual("with --hfov" in printed, not angle)
        self.new_card(board="Zero 2 W", sensor="imx708")
        self.setup(*PHONE)
        self.setup(*GOGGLES)
        self.assertEqual(self.feed()["view"]["hfov_degrees"], 51.9)
        self.assertIn("whole sensor", self.setup("--hfov", 66))

    def test_no_tilt_is_made_up(self):
        self.assertIn("with --tilt", self.setup("--controller", "inav"))
        self.assertNotIn("pitch_degrees", self.feed()["view"])

    def test_it_asks_and_waits_for_a_yes(self):
        def answer(text, status):
            put(self.folder, {"answers": text})
            with open(self.folder / "answers") as answers:
                return "".join(
                    self.tpuctl("setup", "--root", self.card, "--video", "wifi", stdin=answers,
                                status=status))
        before = self.everything()
        self.assert_words(answer("betaflite\nBetaflight\n300\n30°\n\n\n", 1), "did you mean",
                          "+ dtoverlay=disable-bt", "- console=serial0", "Nothing was changed")
        self.assertIn("--yes", answer("", 2))
        self.assertIn("+ enable_uart=1", self.setup(*PHONE, "--dry-run"))
        self.assertEqual(self.everything(), before)
        answer("betaflight\r\n30\r\n\r\ny\r\n", 0)
        self.assertEqual(self.feed()["view"],
                         {"pitch_degrees": -30, "hfov_degrees": 62.2, "heading_error_degrees": 15})

    def test_secrets_are_new_and_private_and_a_phone_can_read_them(self):
        printed = self.setup(*PHONE)
        name, key = re.findall("(?:ssid|psk)=(.*)", self.text(KEYFILE))
        password = self.feed()["web"]["password"]
        self.assertNotIn("allow_anonymous", self.feed()["web"])
        self.assertEqual(self.decode_qr(printed), f"WIFI:T:WPA;S:{name};P:{key};;")
        self.assertIn(f"password {password}", printed)
        modes = {path: (self.card / path).stat().st_mode & 0o777
                 for path, content in self.everything().items()
                 if re.search(f"{key}|{password}", str(content))}
        self.assertEqual(modes, {KEYFILE: 0o600, FEED: 0o640, "var/lib/tpuinfer/setup.json": 0o600})
        self.assertEqual((self.card / FEED).stat().st_gid, os.getgid() or 991)
        self.assertEqual(os.readlink(self.card / SERVICE),
                         "/usr/lib/systemd/system/drone-feed.service")
        self.edit(KEYFILE, key, r"\smy;own\\one")
        self.assertEqual(self.decode_qr(self.setup()), rf"WIFI:T:WPA;S:{name};P: my\;own\\one;;")
        self.new_card()
        self.assertFalse({key, password} & set(re.findall(r"\w+", self.setup(*PHONE))))

    def decode_qr(self, printed):
        rows = [bytes(255 * (block in lit) for block in line for _ in range(4))
                for line in printed.splitlines() if line.startswith("█")
                for lit in ("█▀", "█▄") for _ in range(4)]
        put(self.folder,
            {"code.pgm": b"P5 %d %d 255\n" % (len(rows[0]), len(rows)) + b"".join(rows)})
        return output_of("zbarimg", "--quiet", "--raw", "--nodbus",
                         self.folder / "code.pgm").strip()

    @needs_corpus
    def test_the_models_go_onto_the_card(self):
        # The corpus has no firmware.
        self.assertIn("not installed: firmware",
                      self.setup(*PHONE, env=dict(os.environ, TPUINFER_MIRROR=str(CORPUS))))
        self.assertTrue((self.card / "var/lib/tpuinfer/aerial_edgetpu.tflite").exists())
        self.assertFalse(self.store.exists())


class EditedFiles(SetupCase):
    def test_windows_line_ends_and_letters(self):
        config = ("# Zoë's\n" + self.text(CONFIG)).replace("\n", "\r\n").rstrip()
        feed = "version = 1\r\n[inference]\r\nthreshold\u00a0= 0.4 # mine\r\n"
        put(self.card, {CONFIG: config.encode("cp1252"), CMDLINE: f"\ufeff{WORDS}\r\n\r\n",
                        FEED: feed.encode("utf-16")})
        texts, _ = self.there_and_back(*GOGGLES)
        self.assertNotRegex(texts[CONFIG], "[^\r]\n")
        self.assert_words(texts[CONFIG], "Zoë", "\r\ndtoverlay=vc4-kms-v3d,composite\r\n",
                          "\r\nenable_uart=1\r\n")
        self.assertRegex(texts[CMDLINE], "^console=tty1 [^\r\n]*NTSC\r\n\r\n$")
        self.assertIn("0.4 # mine", texts[FEED])

    def test_sections_and_settings_of_their_own(self):
        for config, expected in [
                ("[pi4]\nenable_uart=1\ndtoverlay=disable-bt\ndtoverlay=vc4-kms-v3d",
                 "enable_uart=1 dtoverlay=disable-bt dtoverlay=vc4-kms-v3d,composite"),
                ("enable_uart=1\n[pi0]\nenable_uart=0\n dtoverlay=vc4-fkms-v3d,cma-128 # mine\n"
                 "[none]\n",
                 "enable_uart=1 enable_uart=0 dtoverlay=vc4-kms-v3d,cma-128,composite "
                 "enable_uart=1 dtoverlay=disable-bt"),
                ("enable_uart=1\ndtoverlay=miniuart-bt\ndtoverlay=vc4-kms-v3d,composite\n",
                 "enable_uart=1 dtoverlay=miniuart-bt dtoverlay=vc4-kms-v3d,composite")]:
            with self.subTest(config):
                put(self.card, {CONFIG: config})
                self.assertEqual(in_force(self.there_and_back(*GOGGLES)[0][CONFIG]),
                                 expected.split())

    def test_other_boot_files_and_pal(self):
        put(self.card, {CONFIG: "include mine.txt\ncmdline=words.txt\n"})
        put(self.card / "boot/firmware", {
            "mine.txt": "dtoverlay=vc4-kms-v3d\n",
            "words.txt": "root=/dev/sda2 console=ttyAMA0 vc4.tv_norm=PAL"})
        self.there_and_back(*GOGGLES)
        self.setup(*GOGGLES)
        self.assertNotIn("vc4", self.text(CONFIG))
        self.assertEqual(self.text("boot/firmware/mine.txt"), "dtoverlay=vc4-kms-v3d,composite\n")
        self.assertEqual(
            self.text("boot/firmware/words.txt"), "root=/dev/sda2 vc4.tv_norm=PAL console=tty1 "
            "video=Composite-1:720x576@50ie,tv_mode=PAL")
        self.assertEqual(self.feed()["camera"]["fps"], 25)

    def test_a_desktop_and_a_login_prompt_make_way(self):
        units = self.card / "etc/systemd/system"
        (units / "getty.target.wants").mkdir(parents=True)
        for name in ("display-manager.service", "default.target",
                     "getty.target.wants/serial-getty@ttyAMA0.service"):
            (units / name).symlink_to("/usr/lib/systemd/system/old")
        self.there_and_back(*GOGGLES)
        self.setup(*GOGGLES)
        self.assertEqual((units / "default.target").readlink().name, "multi-user.target")
        self.assertEqual(os.listdir(units / "getty.target.wants"), [])

    def test_a_configuration_of_their_own(self):
        for own in ('[inference]\nclasses = [\n  "person",\n]\n[mavlink]\nserial = "/dev/ttyUSB0"\n'
                    'baud = 57600\n[rtsp]\nlisten = "127.0.0.1:1"\n',
                    'inference.classes = ["person"]\n'
                    'mavlink = {serial = "/dev/ttyUSB0", baud = 57600}\n'):
            put(self.card, {FEED: "version = 1\n" + own})
            texts, printed = self.there_and_back("--tilt", 20)
            feed = tomllib.loads(texts[FEED])
            self.assertEqual(
                (feed["inference"]["classes"], feed["mavlink"]["serial"], feed["rtsp"]["listen"]),
                (["person"], "/dev/ttyUSB0", "10.42.0.1:8554"))
            self.assertIn("SERIAL2_BAUD = 57 ", printed)

    def test_later_edits_outlast_a_second_run_and_undoing(self):
        for runs_again in False, True:
            self.new_card()
            put(self.card, {CONFIG: "dtoverlay=vc4-kms-v3d\n[cm4]\notg_mode=1\n"})
            self.setup(*PHONE)
            self.edit(CONFIG, "disable-bt\n", "disable-bt\ndtparam=spi=on\n")
            self.edit(CMDLINE, "rootwait", "rootwait quiet")
            self.edit(FEED, "threshold = 0.5", "threshold = 0.35  # mine")
            self.edit(FEED, 'scan = "auto"', "")
            self.edit(KEYFILE, "band=bg", "band=bg\nchannel=11")
            if runs_again:
                self.setup("--tilt", 60, "--controller", "inav")
                self.assertNotIn("scan", self.feed()["camera"])
                self.assertEqual(self.feed()["view"]["pitch_degrees"], -60)
                self.assertEqual(in_force(self.text(CONFIG)).count("enable_uart=1"), 1)
                self.assert_valid()
            self.setup("--undo")
            self.assertEqual(self.text(CONFIG),
                             "dtoverlay=vc4-kms-v3d\n[cm4]\notg_mode=1\n[all]\ndtparam=spi=on\n")
            self.assertEqual(self.text(CMDLINE),
                             RELEASES["trixie"][CMDLINE].replace("rootwait", "rootwait quiet"))
            packaged = tomllib.loads((ROOT / "debian/drone-feed.toml").read_text())
            self.assertEqual(self.feed(), packaged | {"inference": {"threshold": 0.35}})
            self.assertIn("# mine", self.text(FEED))
            self.assertFalse((self.card / KEYFILE).exists())
            self.assertIn("channel=11", self.text("etc/tpuinfer/tpuinfer.nmconnection.edited"))

    def test_an_edit_to_our_own_line_stays(self):
        self.setup(*GOGGLES)
        self.edit(CONFIG, ",composite", ",composite,cma-128")
        put(self.card,
            {CONFIG: self.text(CONFIG).replace("\n", "\r\n"), FEED: "version = 1\nbroken"})
        self.assertIn("line 2", self.setup(status=1))
        self.setup("--undo")
        expected = RELEASES["trixie"][CONFIG].replace("v3d", "v3d,composite,cma-128")
        self.assertEqual(self.text(CONFIG), expected.replace("\n", "\r\n"))
        self.assertIn("broken", self.text(FEED + ".edited"))
        self.assert_valid()


class Mishaps(SetupCase):
    def test_refusals_change_nothing(self):
        for files, words in [({CMDLINE: "quiet\n"}, "no root="),
                             ({CONFIG: "[all]\n".encode("utf-16")}, "not plain text"),
                             ({FEED: 'version = 1\npassword = hunter2'}, "line 2 is not TOML;"),
                             ({"var/lib/tpuinfer/setup.json": '{"version": 2}'}, "a later tpuctl"),
                             ({"var/lib/tpuinfer/setup.json": ""}, "is damaged"),
                             ({"proc/device-tree/model": "Raspberry Pi Zero"}, "has no Wi-Fi")]:
            self.new_card()
            put(self.card, files)
            before = self.everything()
            self.assertIn(words, self.setup(*PHONE, status=1))
            self.assertEqual(self.everything(), before)
        shutil.rmtree(self.card / "boot")
        self.assertIn("boot partition mounted", self.setup(status=1))
        self.assertIn("changed nothing", self.setup("--undo"))
        self.setup("--tilt", 91, status=2)
        self.setup("--undo", "--tilt", 30, status=2)

    def test_no_link_leads_it_out_of_the_root(self):
        (self.folder / "outside").mkdir()
        for name in "etc/NetworkManager", "etc/systemd", "var":
            self.new_card()
            (self.card / name).symlink_to(self.folder / "outside")
            self.assertIn("leads out of the root", self.setup(*PHONE, status=1))
            self.assertEqual(os.listdir(self.folder / "outside"), [])

    def cut_at(self, step, flags):
        environment = dict(os.environ, LD_PRELOAD=str(BIN.parent / "test-bin/libpower_cut.so"),
                           TPUINFER_MIRROR="", POWER_CUT_AT=str(step),
                           ASAN_OPTIONS="verify_asan_link_order=0")
        with self.start("setup", "--root", self.card, "--yes", *flags, env=environment,
                        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            self.assertIn(process.wait(), (0, POWER_CUT))
            return process.returncode == POWER_CUT

    def test_a_power_cut_at_any_step(self):
        def boot_files():
            return [self.text(CONFIG), self.text(CMDLINE)]

        def prepare(earlier):
            self.new_card()
            if earlier:
                self.setup(*earlier)

        new_card = self.everything()
        for earlier, flags in ([], GOGGLES), (GOGGLES, PHONE), (PHONE, ["--undo"]):
            prepare(earlier)
            before = boot_files()
            self.setup(*flags)
            after = boot_files()
            for step in itertools.count():
                prepare(earlier)
                if not self.cut_at(step, flags):
                    break
                with self.subTest(flags=flags, step=step):
                    for now, *either in zip(boot_files(), before, after):
                        self.assertIn(now, either)
                    self.assertEqual(self.feed()["version"], 1)
                    if step % 2:
                        self.setup(*flags)
                        self.assertEqual(boot_files(), after)
                    self.setup("--undo")
                    files = {name: content for name, content in self.everything().items()
                             if name in new_card or not name.startswith("var")}
                    self.assertEqual(files, new_card)
            self.assertGreater(step, 12)


if __name__ == "__main__":
    unittest.main()
