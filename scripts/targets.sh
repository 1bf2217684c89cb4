# shellcheck shell=bash disable=SC2034
# The systems that the project builds for, other than this one. Sourced.

# shellcheck source=scripts/packages.sh
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/tpuinfer
WIRECHECK=$(realpath -m \
  "${TPUINFER_CORPUS:-$(dirname "${BASH_SOURCE[0]}")/../../shared/corpus}/../wirecheck")

# describe_suite SUITE: sets release and gcc.
describe_suite() {
  case $1 in
    bookworm) release=12 gcc=12 ;;
    trixie) release=13 gcc=14 ;;
    *) die "the suite must be bookworm or trixie, not '$1'; choose one with --suite" ;;
  esac
}

# describe_target TARGET: sets arch, triplet, toolchain (a file of cmake/toolchains) and qemu.
describe_target() {
  case $1 in
    armel) arch=armel triplet=arm-linux-gnueabi toolchain=armv6 qemu=(qemu-arm -cpu arm1176) ;;
    pi-os) arch=armhf triplet=arm-linux-gnueabihf toolchain=pi-os qemu=(qemu-arm -cpu cortex-a7) ;;
    arm64) arch=arm64 triplet=aarch64-linux-gnu toolchain=arm64 qemu=(qemu-aarch64) ;;
    *) die "the target must be armel, arm64 or pi-os, not '$1'" ;;
  esac
}

# bootstrap MMDEBSTRAP_COMMAND...: runs it with this machine's way of reaching an archive.
bootstrap() {
  local settings
  mapfile -t settings < <(apt-config dump | grep -E '^Acquire::(https?::Proxy|Check-)')
  "$@" "${settings[@]/#/--aptopt=}" </dev/null >&2
}

# mirror_of LABEL: where this machine gets the archive Debian or Debian-Security. On another system
# there is none, and mmdebstrap then takes its own.
mirror_of() {
  # shellcheck disable=SC2016  # apt expands it
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $1" | sort -u | head -n 1
}

# extract ROOT SUITE MMDEBSTRAP_ARGUMENT...: unpacks packages of the described target, which runs
# none of their scripts, and so needs neither root nor an emulator.
extract() {
  local root=$1 suite=$2 mode=chrootless link
  ((EUID)) || mode=root
  bootstrap mmdebstrap --mode=$mode --variant=extract --architectures="$arch" "$suite" "$root" \
    "${@:3}"
  find "$root" -type l -lname '/*' -print0 | while IFS= read -r -d '' link; do
    ln -sfnr "$root$(readlink "$link")" "$link"
  done
  ln -sf blas/libblas.so.3 lapack/liblapack.so.3 "$root/usr/lib/$triplet/"
  [[ -e $root/lib ]] || ln -s usr/lib "$root/lib"
  # A library may depend on the target's own compiler, whose parts ours would then try to run.
  rm -f "$root/usr/lib/gcc/$triplet"/*/{cc1,cc1plus,collect2,lto1,lto-wrapper,liblto_plugin.so}
}

# tflite_c_library FILE: prints the path of TensorFlow Lite 2.9's C library for a system, which npm's
# tfjs-tflite-node holds as cc_deps/FILE.
tflite_c_library() {
  local folder=$CACHE/tflite-2.9 file=package/cc_deps/$1
  if [[ ! -f $folder/$file ]]; then
    command -v npm >/dev/null || install_packages npm >&2
    mkdir -p "$folder"
    (cd "$folder" && tar -xzf "$(npm pack --silent tfjs-tflite-node@0.0.2)" "$file") ||
      die "npm did not give TensorFlow Lite's $1"
  fi
  echo "$folder/$file"
}

install_zig() {
  local version=0.14.1
  [[ $(PATH=$CACHE/zig/bin:$PATH zig version 2>/dev/null) != "$version" ]] || return 0
  command -v micromamba >/dev/null ||
    die "put Zig $version on the PATH, or micromamba, which can install it"
  micromamba create -y -q -p "$CACHE/zig" -c conda-forge "zig=$version"
}

# require_armv6 FILE...: the assembler records the newest architecture that it was allowed, and the
# linker the newest of those, so one ARMv7 object from a runtime library shows here.
require_armv6() {
  local file needs
  for file in "$@"; do
    needs=$(readelf -A "$file")
    if [[ $needs != *"Tag_CPU_arch: v6"* || $needs =~ arch:\ v[78]|Thumb-2|Advanced_SIMD|VFPv[34] ]]; then
      die "$file needs more than a Pi Zero has:"$'\n'"$needs"
    fi
  done
}

# require_hard_float FILE...: each program, and each member of an archive, is marked as such.
require_hard_float() {
  local file marks
  for file in "$@"; do
    marks=$(readelf -hA "$file")
    if (($(grep -c 'ELF Header' <<<"$marks") != $(grep -c 'VFP_args: VFP registers' <<<"$marks"))) ||
      [[ $marks == *soft-float* ]]; then
      die "$file is not marked hard-float"
    fi
  done
}

# require_mutex_counters FILE...: std::shared_ptr is laid out as on Raspberry Pi OS. The policy is in
# the name of each counter's type, which even a stripped file holds.
require_mutex_counters() {
  local file
  for file in "$@"; do
    ! grep -qa _Lock_policyE2 "$file" || die "$file has the atomic lock policy of Debian's armhf"
  done
}

# require_private_counters FILE...: no std::shared_ptr's counter is shared with a library, so that
# the library's lock policy does not matter. Few parts of the standard library, and of OpenCV's core
# and imgproc, hand one over. Any other C++ library is refused until it is read and listed here.
require_private_counters() {
  local holders='shared_ptr|(?<!bad_)weak_ptr|_Lock_policy|directory_iterator|tzdb'
  holders+='|cv::(Ptr|create|Formatter|\w+Solver)'
  local harmless='(std|__gnu_cxx|__cxxabiv1|cv)::|YAML::(Parser|EventHandler|\w*Exception)\b'
  local file imports
  for file in "$@"; do
    imports=$(nm --quiet --dynamic --undefined-only --demangle --just-symbols "$file")
    if imports=$(grep -P "$holders|(?<![\w:])(?!$harmless)\w+::" <<<"$imports"); then
      die "$file may share a std::shared_ptr with a library, which would crash on 32-bit" \
        "Raspberry Pi OS; list_folder and YamlDocument share none:"$'\n'"$imports"
    fi
  done
}
