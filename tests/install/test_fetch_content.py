"""shaderlog inside another project's build."""

from machine import BUILD, CONSUMER, call

# What only the CLI and the daemon need.
NO_TOOL_DEPENDENCIES = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in (
    "Boost", "CLI11", "CURL", "OpenSSL", "PkgConfig", "Protobuf", "SQLite3", "nlohmann_json", "spdlog", "tomlplusplus")]


def fetched_from(clone):
    return [f"-DREPOSITORY={clone.folder.as_uri()}",
            f"-DCOMMIT={call('git', '-C', clone.folder, 'rev-parse', 'HEAD').stdout.strip()}"]


def in_place(clone):
    """Skips the download, which would put the sources where the compiler cache doesn't know them."""
    return [*fetched_from(clone), f"-DFETCHCONTENT_SOURCE_DIR_SHADERLOG={clone.folder}"]


def libraries(build):
    return {path.name for path in build.rglob("lib*") if path.suffix in (".a", ".so")}


def test_the_shader_headers_need_nothing(clone):
    build = clone.build(CONSUMER, "build-shaders", *fetched_from(clone), "-DSHADERS_ONLY=ON",
                        "-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON", *NO_TOOL_DEPENDENCIES)
    assert b"assertion failed" in (build / "checked.spv").read_bytes() and libraries(build) == set()


def test_the_c_api_needs_and_builds_none_of_the_tools(clone, tmp_path):
    build = clone.build(CONSUMER, "build-api", *in_place(clone), *NO_TOOL_DEPENDENCIES)
    assert "libshaderlog.so" in libraries(build)
    for name in ("libshaderlog_proto.a", "libshaderlog_store.a", "libVkLayer_shaderlog.so"):
        assert name in libraries(BUILD) - libraries(build)
    assert "no daemon" in call(build / "greet", env={"SHADERLOG_SOCKET": "/nonexistent"}).stderr
    call("cmake", "--install", build, "--prefix", tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_the_tools_come_on_request(clone):
    # Only planned: their generated headers move with the build folder, so the compiler cache can't help.
    build = clone.configure(CONSUMER, "build-tools", *in_place(clone), "-DSHADERLOG_TOOLS=ON")
    planned = call("ninja", "-C", build, "-t", "commands", "all").stdout
    for part in ("bin/shaderlog ", "bin/shaderlogd ", "lib/libVkLayer_shaderlog.so ", "libexec/shaderlog/selftest "):
        assert f"-o _deps/shaderlog-build/{part}" in planned
    assert f'{build}/_deps/shaderlog-build/bin/shaderlog" "run"' in (build / "CTestTestfile.cmake").read_text()
