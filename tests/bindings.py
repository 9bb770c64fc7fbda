"""Builds programs in other languages as their users would, for the tests and the benchmark."""

import os
import shutil
from pathlib import Path

from harness import BUILD, ROOT, execute

BINDINGS = ROOT / "target/bindings"
SHARED = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lperfroi"]
STATIC = [BUILD / "libperfroi.a"]
PYTHON_PATH = BUILD / "target/bindings/python"


class Missing(Exception):
    """Says what a binding lacks on this machine."""


def need(program: str) -> str:
    if not shutil.which(program):
        raise Missing(f"{program} is not installed")
    return program


def fortran(source: Path, *flags: object) -> Path:
    strict = ["-O2", "-std=f2018", "-Wall", "-Wextra", "-Werror"]
    execute(need("gfortran"), *strict, BINDINGS / "fortran/perfroi.f90", source, *flags, "-o", source.stem)
    return Path(source.stem).resolve()


def cargo(package: Path, *arguments: object) -> str:
    """Leaves what it builds in BUILD/cargo."""
    command = [need("cargo"), *arguments, "--offline", "--manifest-path", package / "Cargo.toml"]
    return execute(*command, env=os.environ | {"CARGO_TARGET_DIR": str(BUILD / "cargo")}).stdout


def rust(source: Path, *objects: Path) -> Path:
    """A package of one file, which depends on the crate and links these objects."""
    package = Path(source.stem).resolve()
    package.mkdir()
    manifest = f'[package]\nname = "{source.stem}"\nversion = "0.1.0"\nedition = "2021"\n'
    manifest += f'[[bin]]\nname = "{source.stem}"\npath = "{source}"\n'
    (package / "Cargo.toml").write_text(f'{manifest}[dependencies]\nperfroi.path = "{BINDINGS}/rust"\n')
    links = "".join(f'println!("cargo:rustc-link-arg={file}");' for file in objects)
    (package / "build.rs").write_text(f"fn main() {{ {links} }}")
    cargo(package, "build", "--release")
    return BUILD / "cargo/release" / source.stem


def python_environment() -> dict[str, str]:
    if not (PYTHON_PATH / "perfroi/_marks.abi3.so").exists():
        raise Missing("the Python module was not built, for lack of Python's headers")
    return os.environ | {"PYTHONPATH": str(PYTHON_PATH)}
