# shellcheck shell=bash
# The Debian packages that each job needs, and what the entry scripts share. Sourced.

# shellcheck disable=SC2034
BUILD_PACKAGES=(
  g++ cmake ninja-build pkgconf flatbuffers-compiler libflatbuffers-dev libusb-1.0-0-dev nettle-dev
  libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev libgstrtspserver-1.0-dev
  libopencv-core-dev libopencv-imgproc-dev libyaml-cpp-dev libminizip-dev zlib1g-dev
  nlohmann-json3-dev libcli11-dev libtomlplusplus-dev libjpeg-dev libpng-dev libcurl4-openssl-dev
)
# Debian has no XNNPACK for some processors, and the build does without.
OPTIONAL_PACKAGES=(libxnnpack-dev libpthreadpool-dev)
# shellcheck disable=SC2034
RUN_PACKAGES=(
  ca-certificates gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good
  gstreamer1.0-plugins-bad gstreamer1.0-plugins-ugly gstreamer1.0-libav
)
# shellcheck disable=SC2034
TEST_PACKAGES=(libgtest-dev libbenchmark-dev libusbredirparser-dev python3 ffmpeg
  python3-gi gir1.2-gstreamer-1.0)
# With the compiler for the target, these make a cross build and run it.
# shellcheck disable=SC2034
CROSS_PACKAGES=(cmake ninja-build pkgconf flatbuffers-compiler python3 mmdebstrap qemu-user)
# shellcheck disable=SC2034
LINT_PACKAGES=(git clang-format clang-tidy-22 shellcheck flake8 mypy python3-torch)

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

# One job for each core, but no more than the memory holds: a compiler takes up to 500 MB.
build_jobs() {
  local cores by_memory
  cores=$(nproc)
  by_memory=$(awk '/^MemTotal/ { print int($2 / 500000) }' /proc/meminfo)
  echo $((by_memory < 1 ? 1 : by_memory < cores ? by_memory : cores))
}
