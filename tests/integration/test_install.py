"""What `meson install` gives, used from a prefix that has been moved. tools/check-install does the slow rest."""

import json
import os
import re
import shutil
from itertools import product
from pathlib import Path

import pytest
from harness import BUILD, PERFROI, PROGRAMS, ROOT, WORKLOAD, execute, measure, region, total
from test_families import STRICT
from toolchain import needs_cmake

MATRIX = ROOT / "examples/matrix.c"
WARNINGS = [flag for flag in STRICT if not flag.startswith("-I")]


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def subcommands(program):
    names = re.findall(r"(?m)^  ([a-z][\w-]*)  ", execute(program, "--help").stdout)
    assert len(names) > 5
    return names


def options_of(*command):
    rows = re.findall(r"(?m)^ {2,6}(-\S*(?: -\S*)*)", execute(*command, "--help").stdout)
    return {option for row in rows for option in re.findall(r"--[\w-]+", row)}


def version():
    return execute(PERFROI, "--version").stdout.split()[1]


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    folder, log = tmp_path_factory.mktemp("stage"), BUILD / "meson-logs/install-log.txt"
    uninstall_list = log.read_bytes() if log.exists() else b""
    execute("meson", "install", "-C", BUILD, "--destdir", folder, timeout=900)
    log.write_bytes(uninstall_list)
    return folder


@pytest.fixture(scope="module")
def prefix(stage):
    return next(stage.rglob("bin/perfroi")).parent.parent


def check_matrix(program, perfroi=PERFROI):
    row = region(measure("--no-thp", "-e", "page-faults", "--", program, via=[perfroi]), "fill/row")
    assert row["calls"] == 512 and total(row, "page-faults") in (512, 513)


def test_nothing_lands_outside_the_prefix(stage, prefix):
    assert [path for path in stage.rglob("*") if path.is_file() and not path.is_relative_to(prefix)] == []


def test_pkg_config(stage, prefix):
    paths = {"PKG_CONFIG_LIBDIR": f"{prefix}/share/pkgconfig", "PKG_CONFIG_SYSROOT_DIR": str(stage)}
    flags = execute("pkg-config", "--cflags", "--libs", f"perfroi = {version()}", env=os.environ | paths).stdout.split()
    assert flags == [f"-I{prefix}/include"]
    execute("cc", "-O2", *flags, MATRIX, "-o", "matrix")
    check_matrix("./matrix", prefix / "bin/perfroi")


@needs_cmake
def test_cmake(prefix):
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 4.4)
        project(user C)
        find_package(perfroi 999 QUIET)
        if(perfroi_FOUND)
          message(FATAL_ERROR "any version passes")
        endif()
        find_package(perfroi {version()} EXACT REQUIRED)
        add_executable(matrix "{MATRIX}")
        target_link_libraries(matrix perfroi::perfroi)
    """)
    execute("cmake", "-GNinja", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_BUILD_TYPE=Release")
    execute("cmake", "--build", "build")
    check_matrix("build/matrix")


def test_a_subproject_needs_no_library():
    Path("subprojects").mkdir()
    Path("subprojects/perfroi").symlink_to(ROOT)
    shutil.copy(MATRIX, ".")
    Path("meson.build").write_text("project('user', 'c')\nexecutable('matrix', 'matrix.c', dependencies: dependency('perfroi'))\n")
    Path("subprojects/perfroi.wrap").write_text("[wrap-git]\n[provide]\ndependency_names = perfroi\n")
    no_libraries = os.environ | {"PKG_CONFIG_LIBDIR": "/nonexistent"}
    execute("meson", "setup", "--buildtype=release", "--force-fallback-for=perfroi", "build", env=no_libraries)
    execute("ninja", "-C", "build")
    assert [target["name"] for target in json.loads(Path("build/meson-info/intro-targets.json").read_text())] == ["matrix"]
    check_matrix("build/matrix")


@pytest.mark.parametrize("compiler", ["gcc -std=c99", "clang -std=c99", "g++ -xc++ -std=c++11", "clang++ -xc++ -std=c++11"])
def test_the_single_header_is_clean(prefix, compiler):
    name, *dialect = compiler.split()
    shutil.copy(prefix / "include/perfroi.h", ".")
    execute(tool(name), *dialect, "-O2", *WARNINGS, "-I.", PROGRAMS / "every_mark.c", "-o", "marks")
    assert region(measure("--", "./marks", "x"), "roi/a/x/b")["work"] == 2


@pytest.mark.parametrize(
    "architecture, mode",
    [*product(["x86_64", "aarch64", "riscv64"], ["", "-DPERFROI_OFF", "-ffreestanding"]), ("riscv64", "-ffreestanding -DPERFROI_COUNT")],
)
def test_the_single_header_says_what_its_parts_say(prefix, architecture, mode):
    def words(*folders):
        command = [tool(f"{architecture}-linux-gnu-gcc"), "-E", "-P", *mode.split(), *(f"-I{folder}" for folder in folders)]
        return execute(*command, PROGRAMS / "every_mark.c").stdout.split()

    assert words(prefix / "include") == words(ROOT / "target", ROOT / "protocol")


def test_the_plugin_is_found_beside_the_program(prefix):
    tool(f"qemu-{os.uname().machine}")
    result = measure("--", prefix / "bin/perfroi-workload", "instructions", command="sim qemu", via=[prefix / "bin/perfroi"])
    assert result["regions"] and all(total(entry, "instructions") > 0 for entry in result["regions"])


@pytest.mark.parametrize("program", [PERFROI, WORKLOAD], ids=lambda program: program.name)
def test_every_help_has_an_example_of_its_command(program):
    for name in subcommands(program):
        examples = re.split(r"(?m)^Examples?:", execute(program, name, "--help").stdout)[1:]
        assert f"{program.name} {name}" in " ".join("".join(examples).split()), name


def test_man_pages(prefix):
    def page(name):
        done = execute(tool("man"), "--warnings", "-M", prefix / "share/man", name, env=os.environ | {"MANWIDTH": "200", "LC_ALL": "C.UTF-8"})
        assert done.stderr == ""
        return done.stdout

    tool("lowdown")
    overview = page("perfroi.1")
    for name in subcommands(PERFROI):
        text = page(f"perfroi-{name}.1")
        assert f"perfroi-{name}(1)" in "".join(overview.split())
        assert text.count("\nOPTIONS\n") == 1
        assert "EXAMPLES" in text and options_of(PERFROI, name) <= set(re.findall(r"--[\w-]+", text))
    assert "PERFROI_SCOPE(name)" in page("perfroi.3")
    assert "enter NAME" in page("perfroi-protocol.7")


def complete(prefix, line):
    library = Path("/usr/share/bash-completion/bash_completion")
    if not library.exists():
        pytest.skip("bash-completion is not installed")
    script = """
        source "$1"; source "$2"; COMP_LINE=$3 COMP_POINT=${#3} COMP_WORDS=("${@:4}") COMP_CWORD=$(($# - 4))
        compopt() { :; }
        _perfroi perfroi; printf '%s\\n' "${COMPREPLY[@]}"
    """
    words = re.split(" |(?==)|(?<==)", line)
    completion, path = prefix / "share/bash-completion/completions/perfroi", f"{prefix}/bin:{os.defpath}"
    return set(execute("bash", "-c", script, "bash", library, completion, line, *words, env={"PATH": path}).stdout.split())


def test_completion(prefix):
    Path("some.json").touch()
    assert complete(prefix, "perfroi ") == set(subcommands(PERFROI))
    for name in ("run", "report", "stat"):
        assert {option.rstrip("=") for option in complete(prefix, f"perfroi {name} --")} == options_of(PERFROI, name)
    assert complete(prefix, "perfroi run -e cs,page-f") == {"cs,page-faults"}
    assert complete(prefix, "perfroi report --format=ht") == {"html"}
    assert complete(prefix, "perfroi import --format ba") == {"bare-metal"}
    assert complete(prefix, "perfroi sim ") == {"qemu", "callgrind"}
    assert complete(prefix, "perfroi report so") == {"some.json"}
    assert "perfroi-workload" in complete(prefix, "perfroi run -- perfroi-w")


def test_every_package_has_the_programs_version():
    assert (ROOT / "debian/changelog").read_text().startswith(f"perfroi ({version()})")
    for manifest in (ROOT / "target/bindings").glob("*/*.toml"):
        assert f'\nversion = "{version()}"\n' in manifest.read_text()


def test_dev_lists_what_a_user_cannot_install(user):
    for folder in ("tools/packages", "bin"):
        Path(folder).mkdir(parents=True)
    Path("tools/packages/all").write_text("build: perfroi-absent\ndemo: perfroi-absent-too\ntest: unwanted\n")
    for name, script in {"sudo": "exit 1", "apt-get": "touch apt-ran", "meson": "echo meson ran; exit 1"}.items():
        Path("bin", name).write_text(f"#!/bin/sh\n{script}\n")
        Path("bin", name).chmod(0o755)
    shutil.copy(ROOT / "tools/configure", "tools")
    options = user.options | {"env": {"PATH": f"{user.home}/bin:{os.defpath}", "CC": "cc"}}
    done = execute(user.give(ROOT / "dev"), "demo", status=1, **options)
    assert re.findall(r"apt-get install --no-install-recommends (.*)", done.stderr) == ["perfroi-absent", "perfroi-absent-too"]
    assert done.stderr.endswith("\nmeson ran\n") and not Path("apt-ran").exists()
