"""The minimum versions of the compiler, CMake and Node.js, and how ./dev finds a compiler."""

import json
import os
import shutil
from pathlib import Path

import pytest
from harness import PERFROI, ROOT, execute
from made_results import made_region, save
from toolchain import get_build_compiler, get_version

REFUSAL = "perfroi needs GCC 16 or clang 22"
MIN_VERSIONS = {"gcc": 16, "clang": 22}


def find_old_compiler(family):
    for name in (family, f"{family}-12", f"{family}-14"):
        version = get_version(name)
        if version and version[0] < MIN_VERSIONS[family]:
            return shutil.which(name)
    pytest.skip(f"no {family} older than {MIN_VERSIONS[family]} is installed")


def write_script(path, body):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"#!/bin/sh\n{body}\n")
    Path(path).chmod(0o755)


@pytest.fixture(params=MIN_VERSIONS)
def old_compiler(request):
    return find_old_compiler(request.param)


def test_meson_refuses_an_old_compiler(old_compiler):
    output = execute("meson", "setup", "build", ROOT, env=os.environ | {"CC": old_compiler}, status=1).stdout
    assert REFUSAL in output and "CC=clang-22" in output


def test_the_header_alone_installs_with_an_old_compiler(old_compiler):
    options = ["-Dprograms=disabled", f"--prefix={Path.cwd()}/prefix"]
    execute("meson", "setup", *options, "build", ROOT, env=os.environ | {"CC": old_compiler})
    execute("meson", "install", "-C", "build")
    execute(old_compiler, "-std=c99", "-Iprefix/include", "-c", ROOT / "examples/matrix.c")


def write_parent_project():
    Path("subprojects").mkdir()
    Path("subprojects/perfroi").symlink_to(ROOT)
    shutil.copy(ROOT / "examples/matrix.c", ".")
    Path("meson.build").write_text(
        "project('user', 'c', default_options: ['c_std=c99'])\n"
        "subproject('perfroi')\n"
        "executable('matrix', 'matrix.c', dependencies: dependency('perfroi'))\n"
    )


def test_a_subproject_gives_the_header_to_an_old_compiler(old_compiler):
    write_parent_project()
    execute("meson", "setup", "build", env=os.environ | {"CC": old_compiler})
    execute("ninja", "-C", "build")
    assert get_build_compiler("build") == old_compiler
    assert "row" in execute(PERFROI, "run", "--", "build/matrix").stderr


def test_a_subproject_builds_its_programs_as_c23_in_a_c99_parent():
    write_parent_project()
    execute("meson", "setup", "-Dperfroi:programs=enabled", "build", env=os.environ | {"CC": get_build_compiler()})
    standards = {
        Path(entry["file"]).name: [flag for flag in entry["command"].split() if "-std=" in flag][-1]
        for entry in json.loads(Path("build/compile_commands.json").read_text())
    }
    assert standards.pop("matrix.c") == "-std=c99"
    assert set(standards.values()) == {"--std=gnu23"}


def test_configure_replaces_a_build_directory_that_has_an_old_compiler():
    for entry in ROOT.iterdir():
        if not entry.name.startswith("build"):
            Path(entry.name).symlink_to(entry)
    execute("meson", "setup", "-Dprograms=disabled", "build", env=os.environ | {"CC": find_old_compiler("gcc")})
    compiler = get_build_compiler()
    execute("tools/configure", "build", "-Dprograms=enabled", env=os.environ | {"CC": compiler})
    assert get_build_compiler("build") == compiler


@pytest.fixture
def run_dev():
    """Runs ./dev with only old compilers on the PATH. Its configure step prints CC, and apt-get is a mock."""
    old_compiler = find_old_compiler("gcc")
    shutil.copy(ROOT / "dev", ".")
    write_script("tools/configure", 'echo "$CC"')
    Path("tools/packages").mkdir()
    Path("tools/packages/core").write_text("compiler: perfroi-mock-compiler\n")
    for name in ("cc", "gcc", "gcc-16", "clang", "clang-22"):
        write_script(f"bin/{name}", f'exec {old_compiler} "$@"')
    for name in ("meson", "ninja"):
        write_script(f"bin/{name}", "")
    write_script("bin/sudo", '[ "$1" = -n ] || exec "$@"')
    write_script("bin/apt-get", 'echo "$*" >>apt.log; exit 100')
    path = f"{Path.cwd()}/bin:{os.environ['PATH']}"
    return lambda status=0, **variables: execute("./dev", "build", status=status, env={"PATH": path} | variables)


def write_new_compiler(path):
    write_script(path, f'exec {shutil.which(get_build_compiler())} "$@"')


def test_dev_uses_an_installed_compiler_that_is_new_enough(run_dev):
    write_new_compiler("bin/clang-22")
    assert run_dev().stdout == "clang-22\n"
    write_new_compiler("bin/cc")
    assert run_dev().stdout == "cc\n"
    assert run_dev(CC="chosen").stdout == "chosen\n"
    assert not Path("apt.log").exists()


def test_dev_installs_a_compiler_if_all_are_too_old(run_dev):
    write_new_compiler("packaged")
    write_script("bin/apt-get", "case $* in *install*perfroi-mock-compiler) cp packaged bin/clang-22;; esac")
    assert run_dev().stdout == "clang-22\n"


def test_dev_says_how_to_get_a_compiler_that_it_cannot_install(run_dev):
    done = run_dev(status=1)
    assert REFUSAL in done.stderr and "apt-get install clang-22" in done.stderr and not done.stdout


@pytest.mark.skipif(not shutil.which("node"), reason="needs node, of any version")
def test_svg_refuses_an_old_node():
    save("a.json", [made_region("row", [5, 6])])
    Path("old.js").write_text('Object.defineProperty(process.versions, "node", { value: "25.9.0" });')
    environment = os.environ | {"NODE_OPTIONS": "--require ./old.js"}
    error = execute(PERFROI, "report", "-o", "a.svg", "a.json", env=environment, status=125).stderr
    assert "needs Node.js 26 or later" in error and "is 25.9.0" in error
    assert not Path("a.svg").exists()


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake, of any version")
def test_find_package_refuses_an_old_cmake():
    execute("meson", "setup", "-Dprograms=disabled", f"--prefix={Path.cwd()}/prefix", "build", ROOT)
    execute("meson", "install", "-C", "build")
    Path("find.cmake").write_text("set(CMAKE_VERSION 4.3.9)\nfind_package(perfroi REQUIRED)\n")
    error = execute("cmake", f"-DCMAKE_PREFIX_PATH={Path.cwd()}/prefix", "-P", "find.cmake", status=1).stderr
    assert "perfroi needs CMake 4.4 or later, and this is 4.3.9" in " ".join(error.split())
