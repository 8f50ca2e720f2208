# Sourced by the other scripts.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_folder=$root/build
build_packages=(g++ ninja-build cmake pkg-config python3 libcli11-dev libfmt-dev libjs-chart.js libjs-three libmetis-dev
  libtomlplusplus-dev libvtk9-dev libxxhash-dev nlohmann-json3-dev)
test_packages=(libeigen3-dev libgmock-dev libgtest-dev)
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

cache_has() { grep -qsx "$1" "$build_folder/CMakeCache.txt"; }

# Installs what the build needs, and configures it. Arguments go to cmake. With --quick, a folder that has no whole
# build yet gets only what fem_solve needs on this CPU.
# A new folder uses the CUDA toolkit if there is a GPU, or if TETFEM_CUDA=ON. The toolkit is never installed.
configure() {
  local quick=OFF options=()
  if [[ ${1-} == --quick ]]; then
    shift
    install_missing "${build_packages[@]}"
    quick=ON
    [[ ! -f $build_folder/compile_commands.json ]] || cache_has TETFEM_QUICK:INTERNAL=ON || quick=OFF
  else
    install_missing "${build_packages[@]}" "${test_packages[@]}"
  fi
  export TETFEM_QUICK_BUILD=$quick # for `build` too, which runs cmake again when files come or go
  if [[ -n ${TETFEM_CUDA-} ]]; then
    cache_has "TETFEM_CUDA:.*=$TETFEM_CUDA" || options=(-DTETFEM_CUDA:STRING="$TETFEM_CUDA")
  elif ! cache_has 'TETFEM_CUDA:.*'; then
    options=(-DTETFEM_CUDA:STRING=AUTO)
  fi
  options+=("$@")
  if ((${#options[@]} > 0)) || [[ ! -f $build_folder/compile_commands.json ]] ||
    ! cache_has "TETFEM_QUICK:INTERNAL=$quick"; then
    CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S "$root" -B "$build_folder" "${options[@]}" >&2
  fi
}

build() {
  cmake --build "$build_folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "$@" >&2
}

# Tests run side by side, so their threads must not spin while they wait.
run_tests() {
  OMP_WAIT_POLICY=passive ctest --test-dir "$build_folder" --parallel "${CTEST_PARALLEL_LEVEL:-$(nproc)}" \
    --output-on-failure --no-tests=error --progress "$@"
}
