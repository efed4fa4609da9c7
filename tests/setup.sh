# shellcheck shell=bash
# What the test scripts share. Source it from the project's root.
source deploy/setup.sh

require_conda() {
  has_conda && return
  echo "$0 needs micromamba or conda on the PATH, for the current Vulkan stack and tools" >&2
  exit 1
}

# build_for_tests [CMAKE_OPTION]... installs what the tests need, and builds them into build/ with assertions on.
build_for_tests() {
  install_packages "${build_packages[@]}" bash-completion binutils chromium-common ffmpeg glmark2-x11 graphviz iproute2 \
    libgl1-mesa-dri libgmock-dev libgtest-dev libxcb1-dev man-db openssl procps python3-numpy python3-pytest \
    python3-pytest-timeout python3-pytest-xdist systemd time tzdata vkd3d-demos vulkan-tools vulkan-validationlayers \
    less x11-apps xvfb zsh
  if [[ ! -e /usr/sbin/clickhouse-server ]]; then
    install_packages clickhouse-server
    # The package starts a service. The tests start servers of their own.
    if [[ -d /run/systemd/system ]]; then $( ((EUID == 0)) || echo sudo) systemctl disable --now clickhouse-server; fi
  fi
  command -v npm >/dev/null || install_packages nodejs npm
  local folder
  for folder in examples/webgpu tests/e2e/dap; do
    npm install --prefix "$folder" --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel error
  done
  say "Building"
  configure build -DSHADERLOG_TESTS=ON -DSHADERLOG_ASSERTS=ON "$@"
  cmake --build build
}

# run_unit_tests FOLDER [CTEST_OPTION]...
run_unit_tests() {
  ctest --test-dir "$1" --output-on-failure --no-tests=error --parallel "$(nproc)" --timeout 1800 "${@:2}"
}
