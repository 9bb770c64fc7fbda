"""For pip, which builds libperfroi into the module. `./dev build` does not use this."""

from setuptools import Extension, setup

marks = Extension(
    "perfroi._marks",
    ["perfroi/_marks.c", "../library.c"],
    include_dirs=["../..", "../../../protocol"],
    define_macros=[("Py_LIMITED_API", "0x030a0000")],
    extra_link_args=["-Wl,-z,now", "-Wl,-Bsymbolic"],
    py_limited_api=True,
)
setup(ext_modules=[marks], options={"build_ext": {"force": True}})  # it does not track headers
