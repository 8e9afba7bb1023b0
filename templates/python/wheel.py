"""Usage: wheel.py NAME RELEASE   Compiles NAME_python.c, and packs it and the folder `wheel` as a wheel."""

import base64
import hashlib
import keyword
import os
import pathlib
import platform
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import zipfile

name, release = sys.argv[1:]
folder = pathlib.Path("wheel")
headers = pathlib.Path(sysconfig.get_path("include"))
if sys.version_info < (3, 10) or not (headers / "Python.h").exists():
    sys.exit("--python needs Python 3.10 or later with its headers; install python3-dev, or name another in PYTHON")
if keyword.iskeyword(name) or name in sys.stdlib_module_names:
    sys.exit(f"`import {name}` could not reach a package, since Python reserves that name; give another with --name")
if name != name.strip("_") or "__" in name:
    sys.exit(f"pip refuses a package named {name}, because of its underscores; give another name with --name")

compiler = shlex.split(os.environ.get("CC") or "cc")
options = ["-O2", "-s", "-fPIC", "-shared", "-fvisibility=hidden", "-isystem", str(headers), "-ldl", "-lpthread"]
subprocess.run([*compiler, f"{name}_python.c", *options, "-o", folder / name / "_native.abi3.so"], check=True)

files = {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.glob("*/*"))}

# pip leaves an installed package alone if its version is the same, so the version follows the contents.
version = f"{release}+g{hashlib.sha256(repr(files).encode()).hexdigest()[:12]}"
info = f"{name}-{version}.dist-info"

# A wheel for the host device holds further libraries inside this one, so all of its bytes are searched.
glibc = max(map(int, re.findall(rb"GLIBC_2\.(\d+)", files[f"{name}/_native.abi3.so"])), default=0)
system = f"manylinux_2_{max(glibc, 17)}" if glibc else "linux"
tag = f"cp310-abi3-{system}_{platform.machine()}"

files[f"{info}/METADATA"] = (
    f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nSummary: Tuned CUDA kernels\n"
    "Requires-Python: >=3.10\n"
).encode()
files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: gridsmith\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
record = "".join(
    f"{path},sha256={base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip('=')},{len(data)}\n"
    for path, data in files.items()
)
files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

with zipfile.ZipFile(f"{name}-{version}-{tag}.whl", "w") as wheel:
    for path, data in files.items():
        entry = zipfile.ZipInfo(path)  # which has a fixed date, so that the wheel is reproducible
        entry.external_attr = 0o100644 << 16
        wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
shutil.rmtree(folder)
