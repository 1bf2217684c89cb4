"""Makes a guest's kernel and initramfs from Debian's packages and the project's build."""
import re
import shutil
import subprocess
from pathlib import Path


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def unpack_packages(folder: Path, architecture: str, *names: str, kernel: str = "") -> Path:
    """Unpacks them alone, and the image of a kernel, with an apt state of its own. Keeps them."""
    root = folder / "root"
    if root.is_dir():
        return root
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "lists/partial").mkdir(parents=True)
    (folder / "status").touch()
    settings = {"APT::Architecture": architecture, "APT::Architectures": architecture,
                "Dir::State::Lists": folder / "lists", "Dir::State::status": folder / "status",
                "Dir::Cache": folder, "APT::Sandbox::User": "root"}
    apt = [f"-o{key}={value}" for key, value in settings.items()]
    output("apt-get", *apt, "-qq", "update")
    if kernel:
        names += (re.findall(r"Depends: (linux-image-\S+)",
                             output("apt-cache", *apt, "depends", kernel))[0],)
    output("apt-get", *apt, "-qq", "download", *names, cwd=folder)
    for package in folder.glob("*.deb"):
        output("dpkg-deb", "-x", package, folder / "unfinished")
        package.unlink()
    for modules in folder.glob("unfinished/lib/modules/*"):
        output("/sbin/depmod", "-b", folder / "unfinished", modules.name)
    return (folder / "unfinished").rename(root)


class Initramfs:
    """A tree of files, whose programs get their libraries from a system's root."""

    def __init__(self, folder, system, triplet):
        self.folder = folder
        self.libraries = [system / base / triplet / more for base in ("usr/lib", "lib")
                          for more in ("", "blas", "lapack")]
        for name in ("bin", "lib", "dev", "proc", "sys", "tmp", "plugins", "modules", "data"):
            (folder / name).mkdir(parents=True)
        (folder / "lib64").symlink_to("lib")

    def add(self, source: Path, place: str) -> None:
        shutil.copy(source, self.folder / place)

    def add_program(self, source: Path, place: str) -> None:
        self.add(source, place)
        facts = output("readelf", "-dl", source)
        for name in re.findall(r"(?:Shared library: \[|interpreter: \S*/)([^]]+)]", facts):
            if not (self.folder / "lib" / name).exists():
                self.add_program(self.find(name), f"lib/{name}")

    def find(self, name: str) -> Path:
        return next(folder / name for folder in self.libraries if (folder / name).exists())

    def add_modules(self, packages, names):
        """Numbers them, so that a glob loads them in order."""
        version = next((packages / "lib/modules").iterdir()).name
        listing = output("/sbin/modprobe", "-d", packages, "-S", version, "-a", "--show-depends",
                         *names)
        for number, path in enumerate(dict.fromkeys(re.findall(r"insmod (\S+)", listing))):
            self.add(path, f"modules/{number:02}-{Path(path).name}")

    def pack(self, archive: Path) -> None:
        names = "\n".join(str(path.relative_to(self.folder)) for path in self.folder.rglob("*"))
        with archive.open("wb") as file:
            subprocess.run(["cpio", "-o", "-H", "newc", "--quiet"], input=names.encode(),
                           stdout=file, cwd=self.folder, check=True)
