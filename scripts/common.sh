# Sourced by the other scripts.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_folder=$root/build
export LSAN_OPTIONS=${LSAN_OPTIONS-suppressions=\"$root/cmake/leaks.supp\":print_suppressions=0}
build_packages=(g++ ninja-build cmake pkg-config python3 libcli11-dev libfmt-dev libjs-chart.js libjs-three libmetis-dev
  libevent-dev libnifti2-dev libteem-dev libtinyobjloader-dev libtomlplusplus-dev libvtk9-dev libxxhash-dev nlohmann-json3-dev zlib1g-dev)
test_packages=(libeigen3-dev libgmock-dev libgtest-dev)
mpi_packages=(libcereal-dev libopenmpi-dev openmpi-bin procps)
# For the tests of the report, which are skipped without it. Ubuntu has Chromium only as a snap.
browser_packages=()
if grep -qsx ID=debian /etc/os-release; then browser_packages=(chromium); fi
lint_packages=(clang-format clang-tidy-22 git python3-venv)
release_packages=(dpkg-dev file python3-meshio) # to test the .deb and result files

# Or a distribution that is based on it. Its g++ is too old, and it has no package of toml++.
is_ubuntu_22_04() { grep -qsx UBUNTU_CODENAME=jammy /etc/os-release; }
if is_ubuntu_22_04; then read -ra build_packages <<<"${build_packages[*]/libtomlplusplus-dev} g++-12"; fi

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

# Installs the headers of toml++ into a folder. The source is that of Ubuntu 24.04, from the mirror that apt uses.
install_tomlplusplus() {
  local prefix=$1 archive=tomlplusplus_3.4.0+ds.orig.tar.xz mirror
  local checksum=0ae736e13a49cc8a0aa7799705cf18bd93f5f56624613e6aa554b65fe2d72768
  echo "Installing into $prefix: toml++ 3.4" >&2
  rm -rf "$prefix" && mkdir -p "$prefix/source"
  mirror=$(cd "$prefix" && apt-get download --print-uris libfmt-dev | sed -n "s|^'\(.*\)/pool/.*|\1|p")
  if [[ -z $mirror ]]; then
    echo "apt knows of no mirror. Run apt-get update, and try again" >&2
    return 1
  fi
  /usr/lib/apt/apt-helper -qq -o APT::Sandbox::User=root download-file "$mirror/pool/universe/t/tomlplusplus/$archive" \
    "$prefix/source/$archive" "SHA256:$checksum" >&2
  cmake -E chdir "$prefix/source" cmake -E tar xf "$archive"
  cmake -S "$prefix"/source/*/ -B "$prefix/build" -G Ninja -DCMAKE_INSTALL_LIBDIR=lib >/dev/null
  cmake --install "$prefix/build" --prefix "$prefix" >/dev/null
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
  if is_ubuntu_22_04 && ! cache_has 'tomlplusplus_DIR:[A-Z]*=/.*'; then
    install_tomlplusplus "$build_folder/tomlplusplus"
    options+=(-Dtomlplusplus_DIR:PATH="$build_folder/tomlplusplus/lib/cmake/tomlplusplus")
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

run_tests() {
  ctest --test-dir "$build_folder" --parallel "${CTEST_PARALLEL_LEVEL:-$(nproc)}" \
    --output-on-failure --no-tests=error --progress "$@"
}
