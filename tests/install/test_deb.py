"""The .deb as a package."""

import re

from machine import call


def test_it_depends_on_libraries_and_no_tool(packages):
    depends = set(re.findall(r"(?:^|, )([^ ,\n]+)", call("dpkg-deb", "--field", packages[".deb"], "Depends").stdout))
    assert {"libc6", "libsqlite3-0", "libvulkan1"} <= depends
    assert not [name for name in depends if "lib" not in name or name.endswith("-dev")]


def test_all_may_read_its_files_and_only_root_write(packages):
    listing = call("dpkg-deb", "--contents", packages[".deb"]).stdout.splitlines()
    assert {tuple(line.split()[:2]) for line in listing} == {
        (mode, "root/root") for mode in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--", "lrwxrwxrwx")}


def test_removing_it_leaves_nothing(packages, new_machine):
    with new_machine() as machine:
        def files():
            return machine.root("find", "/run/usr.upper", "/run/etc.upper", "-ipath", "*shaderlog*").stdout

        machine.root("dpkg", "--install", machine.copy_in(packages[".deb"], "/tmp"))
        assert "libshaderlog.so.1" in files() and "libshaderlog" in machine.root("ldconfig", "-p").stdout
        machine.root("dpkg", "--purge", "shaderlog")
        assert files() == "" and "libshaderlog" not in machine.root("ldconfig", "-p").stdout
