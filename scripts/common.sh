# Sourced by the other scripts.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Installs those of the named Debian or Ubuntu packages that are missing, and says so.
install_missing() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. Make sure you have the equivalents of: $*" >&2
    return
  fi
  local missing=() package
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing with apt-get: ${missing[*]}" >&2
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update >&2 || echo "apt-get update failed; trying the package lists at hand" >&2
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

# Installs what the build needs, and configures build/. The CUDA toolkit is used if it is there, and never installed.
configure() {
  install_missing g++ make cmake python3 libcli11-dev libeigen3-dev libfmt-dev libgmock-dev libgtest-dev \
    libmetis-dev libtomlplusplus-dev libvtk9-dev nlohmann-json3-dev
  [[ -f $root/build/compile_commands.json && $# == 0 ]] || cmake -S "$root" -B "$root/build" "$@" >&2
}

build() {
  cmake --build "$root/build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "$@" >&2
}
