# shellcheck shell=bash
# What the scripts in deploy/ and tests/ share: installing packages, and building. Source it from the project's root.

build_packages=(
  ca-certificates ccache cmake g++ glslang-tools libboost-dev libcli11-dev libcurl4-openssl-dev libedit-dev
  libfmt-dev libprotobuf-dev libprotozero-dev libre2-dev libspdlog-dev libsqlite3-dev libssl-dev libstb-dev
  libtomlplusplus-dev libvulkan-dev libxxhash-dev libzstd-dev mesa-vulkan-drivers ninja-build nlohmann-json3-dev
  pkg-config protobuf-compiler python3 spirv-headers spirv-tools zlib1g-dev
)

# Lets checkouts in different folders share compiled objects.
export CCACHE_BASEDIR=${CCACHE_BASEDIR-$PWD}

say() { printf '\n== %s\n' "$*" >&2; }

has_conda() { command -v micromamba >/dev/null || command -v conda >/dev/null; }

require_root() {
  ((EUID != 0)) || return 0
  echo "$0 needs root" >&2
  exit 1
}

# install_packages PACKAGE... installs the Debian packages that are missing, as root or through sudo.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "No apt-get here. Make sure that you have the equivalents of: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || {
      echo "Run this as root, or install sudo, or install: ${missing[*]}" >&2
      exit 1
    }
    as_root=(sudo)
  fi
  say "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# configure FOLDER [CMAKE_OPTION]...
configure() { cmake -S . -B "$1" -G Ninja --log-level=WARNING "${@:2}"; }

# build_product [CMAKE_OPTION]... installs what the build needs, and builds into build/.
build_product() {
  install_packages "${build_packages[@]}"
  say "Building"
  # The tests need more packages. A folder that tests/run has set up keeps them.
  [[ -f build/build.ninja ]] || set -- -DSHADERLOG_TESTS=OFF "$@"
  configure build -DSHADERLOG_ASSERTS=OFF "$@"
  cmake --build build
}
