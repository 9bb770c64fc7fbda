"""The compilers that can build perfroi's own C23 sources, and skip marks for the other required tools."""

import json
import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, execute

CLANG = "clang-22"


def get_build_compiler(build_directory=BUILD):
    """The compiler of a meson build directory, without a launcher such as ccache."""
    command = json.loads(Path(build_directory, "compile_commands.json").read_text())[0]["command"]
    return command.split(" -")[0].split()[-1]


def get_version(program):
    """The major and minor version of a program, or None if it is not on the PATH."""
    if not shutil.which(program):
        return None
    return tuple(map(int, re.search(r"(\d+)\.(\d+)", execute(program, "--version").stdout).groups()))


def require_version(program, min_version):
    """A mark that skips a test unless the program's version is min_version or later."""
    version = get_version(program)
    found = "{}.{}".format(*version) if version else "none"
    reason = "needs {} {}.{} or later; the PATH has {}".format(program, *min_version, found)
    return pytest.mark.skipif(not version or version < min_version, reason=reason)


needs_cmake = require_version("cmake", (4, 4))
needs_node = require_version("node", (26, 0))
