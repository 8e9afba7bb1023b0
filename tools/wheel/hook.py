"""Has the Makefile build and lay out what the wheel holds."""

import os
import pathlib
import shutil
import subprocess
import sysconfig
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


# Type arguments are evaluated at run time, and would tie the hook to one release of hatchling.
class MakeHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        command = ["make", "-s", f"-j{len(os.sched_getaffinity(0))}", "bundle"]
        if not shutil.which("make") or subprocess.run(command, cwd=self.root).returncode:
            check = ["sh", "tools/packages.sh", "check", "build", "bundle"]
            missing = subprocess.run(check, cwd=self.root, capture_output=True, text=True).stderr
            raise SystemExit(f"Gridsmith could not be built. {missing or 'docs/install.md lists what it needs.'}")
        bundle = pathlib.Path(self.root, "out/bundle")
        build_data["shared_scripts"] = {str(bundle / "bin/gridsmith"): "gridsmith"}
        build_data["shared_data"] = {str(bundle / folder): folder for folder in ("libexec", "share")}
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")
