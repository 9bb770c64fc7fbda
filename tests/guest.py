"""The test bed for hardware counters: an emulated arm64 Linux that counts instructions and cycles.

QEMU's clock advances one nanosecond an instruction, and its PMU counts both from that clock, so
counts are exact whatever the host is doing. There is one CPU, with a cycle counter and six others.

To try a command there: python3 tests/guest.py [--user] perfroi run -- perfroi-workload instructions
"""

import contextlib
import io
import json
import os
import select
import shlex
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from typing import Any

import harness
from harness import Json

COMPILER = "aarch64-linux-gnu-gcc"  # for marked programs; tools/guest/cross.ini has perfroi's own
EMULATOR = "qemu-system-aarch64"
BUILD = harness.BUILD / "guest"
CPU = "cortex-a57"
COUNTERS = 6  # beside the cycle counter
USER = 1000


class Unavailable(Exception):
    """This machine cannot have the guest; the message says why."""


def prepare() -> Path:
    if missing := [tool for tool in (EMULATOR, COMPILER, "clang-22", "apt-get", "cpio") if not shutil.which(tool)]:
        raise Unavailable(f"the guest needs {', '.join(missing)}")
    done = harness.execute(harness.ROOT / "tools/guest/prepare", status=None, timeout=1800)
    if done.returncode:
        raise Unavailable(f"the guest's arm64 packages could not be had: {done.stderr.strip()[-300:]}")
    return Path(done.stdout.strip())


def cross_build(image: Path) -> None:
    stamp = BUILD / image.name
    if not stamp.exists():
        shutil.rmtree(BUILD, ignore_errors=True)
    again = ["--reconfigure"] if stamp.exists() else ["--cross-file", image / "cross.ini"]
    options = ["-Dwerror=true", "-Ddebug=false", "-Dtests=disabled", "-Dcharts=disabled"]
    harness.execute("meson", "setup", *again, *options, BUILD, harness.ROOT, timeout=600)
    stamp.touch()
    harness.execute("ninja", "-C", BUILD, "perfroi", "perfroi-workload", timeout=1800)


class Guest:
    """One boot, which runs any number of commands. It has perfroi, perfroi-workload, perf and busybox.

    A command runs in a copy of the current directory, which is then copied back. An argument that
    is a Path to a file elsewhere is copied to the same place in the guest.
    """

    def __init__(self) -> None:
        self.image = prepare()
        cross_build(self.image)
        self.disk = tempfile.NamedTemporaryFile(prefix="perfroi-guest-")
        self.disk.truncate(1 << 30)
        self.emulator: subprocess.Popen[bytes] | None = None
        self.sent: dict[Path, float] = {}

    def close(self) -> None:
        if self.emulator:
            self.emulator.kill()
            self.emulator.communicate()
        self.emulator = None
        self.sent.clear()

    def build(self, source: str | Path, *flags: object) -> Path:
        """As harness.build, for the guest."""
        return harness.build(source, f"--sysroot={self.image}/sysroot", *flags, compiler=COMPILER)

    def execute(
        self,
        *command: object,
        status: int | None = 0,
        user: bool = False,
        env: dict[str, str] | None = None,
        sysctl: dict[str, int] | None = None,
        timeout: float = 300,
    ) -> subprocess.CompletedProcess[str]:
        """As harness.execute: as root or as an ordinary `user`, with `env` added to a bare environment.

        `sysctl` changes kernel.perf_event_paranoid (2) or kernel.perf_user_access (1) for this command.
        """
        words = [str(word) for word in command]
        script = [f"sysctl -qw {name}={value}" for name, value in (sysctl or {}).items()]
        script += [f"export {shlex.quote(f'{name}={value}')}" for name, value in (env or {}).items()]
        script += [f"chown -R {USER}:{USER} . /job"] * user
        script += [f"exec {f'nsenter -F -S {USER} -G {USER} ' * user}{shlex.join(words)}"]
        files = [word for word in command if isinstance(word, Path) and word.is_absolute() and word.is_file()]
        if not self.emulator:
            self._boot()
        self._send("\n".join(script), files)
        self._converse(f"{Path.cwd()}\n", timeout)
        job = self._receive()
        done = subprocess.CompletedProcess(words, int(job["status"]), job["stdout"], job["stderr"])
        assert status in (None, done.returncode), f"{words}: {done.returncode}\n{done.stdout[-2000:]}{done.stderr[-4000:]}"
        return done

    def measure(self, *arguments: object, command: str = "run", **options: Any) -> Json:
        """As harness.measure."""
        done = self.execute("perfroi", *command.split(), "-o", "result.json", *arguments, **options)
        return json.loads(Path("result.json").read_text()) | {"stdout": done.stdout, "stderr": done.stderr}

    def _boot(self) -> None:
        machine = f"-nodefaults -no-reboot -display none -serial stdio -M virt -cpu {CPU} -m 1G"
        self.emulator = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", EMULATOR, *machine.split()]
            + ["-icount", "shift=0,sleep=off", "-rtc", "clock=vm"]
            + ["-kernel", self.image / "kernel", "-initrd", self.image / "initrd"]
            + ["-append", "console=ttyAMA0 quiet panic=-1"]
            + ["-drive", f"if=none,id=mail,format=raw,cache=unsafe,file={self.disk.name}"]
            + ["-device", "virtio-blk-device,drive=mail"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self._converse("", 300)

    def _converse(self, line: str, timeout: float) -> None:
        """Waits for init's prompt, and then stops the emulator, which would spin through idle time."""
        emulator, console, deadline = self.emulator, b"", time.monotonic() + timeout
        emulator.send_signal(signal.SIGCONT)
        emulator.stdin.write(line.encode())
        while not console.endswith(b"ready\r\n"):
            readable = select.select([emulator.stdout], [], [], max(0, deadline - time.monotonic()))[0]
            more = emulator.stdout.read(4096) if readable else b""
            if not more:
                self.close()
                raise AssertionError(f"the guest {'died' if readable else 'hung'}: {console[-4000:]!r}")
            console += more
        emulator.send_signal(signal.SIGSTOP)
        sys.stderr.write(console.decode(errors="replace").removesuffix("ready\r\n"))

    def _send(self, script: str, files: list[Path]) -> None:
        places = {BUILD / name: f"/usr/bin/{name}" for name in ("perfroi", "perfroi-workload")}
        with open(self.disk.name, "r+b") as disk, tarfile.open(fileobj=disk, mode="w", format=tarfile.GNU_FORMAT) as archive:
            archive.add(Path.cwd())
            for file in (*places, *files):
                if self.sent.get(file) != file.stat().st_mtime and not file.is_relative_to(Path.cwd()):
                    self.sent[file] = file.stat().st_mtime
                    archive.add(file.resolve(), places.get(file, str(file)))
            entry = tarfile.TarInfo("job/script")
            entry.size = len(script.encode())
            archive.addfile(entry, io.BytesIO(script.encode()))

    def _receive(self) -> dict[str, str]:
        job = {}
        with tarfile.open(self.disk.name, "r:") as archive:
            for entry in filter(tarfile.TarInfo.isfile, archive):
                path, content = Path("/", entry.name), archive.extractfile(entry).read()
                if path.parent == Path("/job"):
                    job[path.name] = content.decode(errors="replace")
                elif path.is_relative_to(Path.cwd()) and not (path.exists() and path.read_bytes() == content):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
        return job


if __name__ == "__main__":
    as_user = sys.argv[1:2] == ["--user"]
    typed = [Path(word).resolve() if "/" in word and os.path.isfile(word) else word for word in sys.argv[1 + as_user :]]
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(Guest()) as guest:
        os.chdir(scratch)
        outcome = guest.execute(*typed, user=as_user, status=None)
    print(outcome.stdout, end="", flush=True)
    print(outcome.stderr, end="", file=sys.stderr)
    sys.exit(outcome.returncode)
