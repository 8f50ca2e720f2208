# Sourced by the other scripts.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_folder=$root/build
build_packages=(g++ ninja-build cmake pkg-config python3 libcli11-dev libeigen3-dev libfmt-dev libgmock-dev libgtest-dev
  libjs-chart.js libjs-three libmetis-dev libtomlplusplus-dev libvtk9-dev libxxhash-dev nlohmann-json3-dev)
mpi_packages=(libcereal-dev libopenmpi-dev openmpi-bin procps)
# For the tests of the report, which are skipped without it. Ubuntu has Chromium only as a snap.
browser_packages=()
if grep -qsx ID=debian /etc/os-release; then browser_packages=(chromium); fi
lint_packages=(clang-format clang-tidy-22 git python3-venv)
release_packages=(dpkg-dev file gnuplot-nox python3-meshio) # to test the .deb, the tutorial and result files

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

# Installs what the build needs, and configures it. The CUDA toolkit is used if it is there, and never installed.
configure() {
  install_missing "${build_packages[@]}"
  [[ $# == 0 && -f $build_folder/compile_commands.json ]] ||
    CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S "$root" -B "$build_folder" "$@" >&2
}

build() {
  cmake --build "$build_folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "$@" >&2
}

# Tests run side by side, so their threads must not spin while they wait.
run_tests() {
  OMP_WAIT_POLICY=passive ctest --test-dir "$build_folder" --parallel "${CTEST_PARALLEL_LEVEL:-$(nproc)}" \
    --output-on-failure --no-tests=error --progress "$@"
}
