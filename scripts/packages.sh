# shellcheck shell=bash disable=SC2034
# The Debian packages that each job needs, and what the entry scripts share. Sourced.

BUILD_TOOLS=(g++ cmake ninja-build pkgconf flatbuffers-compiler help2man)
LIBRARY_PACKAGES=(
  libflatbuffers-dev libusb-1.0-0-dev nettle-dev libgstreamer1.0-dev
  libgstreamer-plugins-base1.0-dev libgstrtspserver-1.0-dev libopencv-core-dev libopencv-imgproc-dev
  libyaml-cpp-dev libminizip-dev zlib1g-dev nlohmann-json3-dev libcli11-dev libtomlplusplus-dev
  libturbojpeg0-dev libexif-dev libjpeg-dev libpng-dev libcurl4-openssl-dev libdrm-dev
  libsoup-3.0-dev libqrencode-dev
)
BUILD_PACKAGES=("${BUILD_TOOLS[@]}" "${LIBRARY_PACKAGES[@]}")
# Debian has no XNNPACK for some processors, and the build does without.
OPTIONAL_PACKAGES=(libxnnpack-dev libpthreadpool-dev)
RUN_PACKAGES=(
  ca-certificates gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good
  gstreamer1.0-plugins-bad gstreamer1.0-plugins-ugly gstreamer1.0-libav gstreamer1.0-rtsp
)
# PyTorch is many times slower on the reference BLAS.
TRAINING_PACKAGES=(python3-torch libopenblas0 python3-opencv python3-flatbuffers python3-yaml)
TEST_PACKAGES=(libgtest-dev libbenchmark-dev libusbredirparser-dev python3 ffmpeg git gdal-bin
  gpsbabel python3-gi gir1.2-gstreamer-1.0 man-db bash-completion zsh fish
  chromium chromium-driver python3-selenium libfaketime zbar-tools "${TRAINING_PACKAGES[@]}")
# With the compiler for the target, these make a cross build and run it.
CROSS_PACKAGES=("${BUILD_TOOLS[@]}" python3 mmdebstrap qemu-user)
# With the compiler for the system, these make a build for Windows or macOS.
PORT_PACKAGES=("${BUILD_TOOLS[@]}" libflatbuffers-dev libusb-1.0-0-dev libpng-dev)
LINT_PACKAGES=(clang-format clang-tidy-22 shellcheck flake8 mypy python3-torch)
# Node.js from elsewhere brings its own, and conflicts with Debian's.
command -v npm >/dev/null || LINT_PACKAGES+=(npm)

# die MESSAGE: ends the script, and names it as the sender.
die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# suite_of ROOT: the code name of the system under ROOT.
suite_of() {
  sed -n 's/^VERSION_CODENAME=//p' "$1/usr/lib/os-release"
}

# analytics_package SUITE: the headers of GStreamer's analytics meta, which Debian 12 lacks.
analytics_package() {
  [[ $1 != trixie ]] || echo libgstreamer-plugins-bad1.0-dev
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() {
  [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

is_available() {
  [[ $(LC_ALL=C apt-cache policy "$1" 2>/dev/null) =~ Candidate:\ [0-9] ]]
}

# install_packages PACKAGE...: installs the missing ones. OPTIONAL_PACKAGES may be among them.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so nothing is installed. The equivalents of these are needed: $*" >&2
    return
  fi
  local package missing=() optional=()
  for package in "$@"; do
    if is_installed "$package"; then
      continue
    elif [[ " ${OPTIONAL_PACKAGES[*]} " == *" $package "* ]]; then
      optional+=("$package")
    else
      missing+=("$package")
    fi
  done
  ((${#missing[@]} == 0)) || as_root apt-get -o DPkg::Lock::Timeout=300 update -qq
  for package in "${optional[@]}"; do
    if is_available "$package"; then missing+=("$package"); fi
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 \
    install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# One job for each core, but no more than the memory holds: a compiler takes up to 1 GB.
build_jobs() {
  local cores by_memory
  cores=$(nproc)
  by_memory=$(awk '/^MemTotal/ { print int($2 / 1000000) }' /proc/meminfo)
  echo $((by_memory < 1 ? 1 : by_memory < cores ? by_memory : cores))
}
