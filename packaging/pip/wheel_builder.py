"""The hooks by which pip builds iontrace (PEP 517): make does the work, and this packs it up.

It needs no other Python package, so pip also works on a cluster that reaches no index.
"""

from __future__ import annotations

import base64
import hashlib
import os
import re
import subprocess
import sysconfig
import tempfile
import zipfile
from pathlib import Path

VERSION = re.findall(r'ITR_VERSION "(.+)"', Path("include/iontrace/version.h").read_text())[0]
NAME = f"iontrace-{VERSION}"
METADATA = f"""\
Metadata-Version: 2.1
Name: iontrace
Version: {VERSION}
Summary: Non-equilibrium ionization along the tracer particles of a hydro simulation
License: BSD-3-Clause
Requires-Python: >=3.9
Requires-Dist: numpy>=1.22
"""
# The package calls the library through ctypes, so it suits every version of Python.
TAG = "py3-none-" + re.sub(r"\W", "_", sysconfig.get_platform())


def build() -> dict[str, bytes]:
    """The package and the command, by their paths in the wheel."""
    with tempfile.TemporaryDirectory() as folder:
        program, python = Path(folder, "bin/iontrace"), Path(folder, "python")
        subprocess.run(["make", f"-j{len(os.sched_getaffinity(0))}", f"BUILD={folder}",
                        f"LDFLAGS=-s {os.environ.get('LDFLAGS', '')}", "python", str(program)],
                       check=True)
        files = {str(path.relative_to(python)): path.read_bytes() for path in python.glob("*/*")}
        return {**files, f"{NAME}.data/scripts/iontrace": program.read_bytes()}


def record_of(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: str | None = None) -> str:
    about = f"{NAME}.dist-info"
    files = {**build(), f"{about}/METADATA": METADATA.encode(),
             f"{about}/LICENSE": Path("LICENSE").read_bytes(),
             f"{about}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {TAG}\n".encode()}
    record = "".join(record_of(*file) for file in files.items()) + f"{about}/RECORD,,\n"
    files[f"{about}/RECORD"] = record.encode()
    path = Path(wheel_directory, f"{NAME}-{TAG}.whl")
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if "/scripts/" in name else 0o100644) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return path.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    path = Path(sdist_directory, f"{NAME}.tar.gz")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "PKG-INFO").write_text(METADATA)
        subprocess.run(["git", "archive", f"--prefix={NAME}/", f"--add-file={folder}/PKG-INFO",
                        f"--output={path}", "HEAD"], check=True)
    return path.name
