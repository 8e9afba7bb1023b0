"""The examples in the docs.

A block whose first line is a comment that names a file is saved under that name. In a block marked
`console`, each line that starts with `$ ` is run, on the host device, and must print the lines under it.
Those may skip some with `...`. What a command measures, and where, is not compared.
The README's size is cut down to what a CPU can tune.
"""

import os
import re
import shutil
import sys

from tests import support
from tests.support import ROOT


def pattern_of(expected, measured):
    """What a line of output must match. Spacing is free."""
    if expected.strip() == "...":
        return r"(?:.*\n)*?"
    if measured and (row := re.match(r"  (winner|plain|specializing) | +(time ms)", expected)):
        return rf" *{row[1] or row[2]} .*\n"
    pattern = r"\s+".join(map(re.escape, expected.split()))
    if measured:
        pattern = re.sub(r"NVIDIA.*", ".+", pattern).replace(r"GPU\s+time", r"kernel \(CPU time\)")
        pattern = re.sub(r"\d+(\\\.\d+)?", r"[0-9.e-]+", pattern)
    return rf" *{pattern}(; specialized)?\n"


class Docs(support.Case):
    def follow(self, page):
        for name in ("kernels", "tuning"):
            shutil.copytree(ROOT / name, self.folder / name)
        self.write(
            "bin/gridsmith",
            f'#!/bin/sh\ncase $1 in build|tune|emit|check) exec {support.GRIDSMITH} "$@" --device host;; esac\n'
            f'exec {support.GRIDSMITH} "$@"\n',
        ).chmod(0o755)
        for name, words in [("python3", ""), ("pip", "-m pip")]:
            self.write(f"bin/{name}", f'#!/bin/sh\nexec {sys.executable} {words} "$@"\n').chmod(0o755)
        path = {"PATH": f"{self.folder}/bin:{os.environ['PATH']}", "PIP_TARGET": "site", "PYTHONPATH": "site"}
        commands = 0
        for language, text in re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S):
            if named := re.match(r"(?://|--|#) ([\w.]+\.\w+)\n", text):
                self.write(named[1], text.replace("4194304", "4096"))
            for line, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.M) if language == "console" else []:
                printed = self.call("sh", "-ec", line, env=path).stdout
                measured = re.search(r"gridsmith (build|tune)|--bench", line)
                if shown:
                    whole = "".join(pattern_of(expected, measured) for expected in shown.splitlines())
                    self.assertRegex(printed, rf"\A{whole}\Z", line)
                commands += 1
        self.assertGreater(commands, 0)

    def test_readme(self):
        self.follow("README.md")

    def test_tutorial(self):
        self.follow("docs/tutorial.md")

    def test_python(self):
        self.follow("docs/python.md")

    def test_tensors(self):
        self.follow("docs/tensors.md")

    def test_launchers(self):
        self.follow("docs/launchers.md")

    def test_explain(self):
        self.follow("docs/explain.md")

    def test_writing_a_search(self):
        self.follow("docs/writing-a-search.md")

    def test_pipelines(self):
        self.follow("docs/pipelines.md")

    def test_failed_checks(self):
        self.follow("docs/failed-checks.md")

    def test_kernel_tuner(self):
        self.follow("docs/kernel-tuner.md")

    def test_shipping(self):
        self.follow("docs/shipping.md")

    def test_domains(self):
        self.follow("docs/domains.md")

    def test_scripts(self):
        self.follow("docs/scripts.md")

    def test_commands(self):
        self.follow("docs/commands.md")

    def test_every_option_and_field_is_documented(self):
        options = set(re.findall(r'^    \{"([a-z-]+)", ', (ROOT / "generator/cli/options.c").read_text(), re.M))
        self.assertGreater(len(options), 30)
        for page in ("commands.md", "gridsmith.1"):
            text = (ROOT / "docs" / page).read_text().replace("\\-", "-")
            self.assertEqual([option for option in options if f"--{option}" not in text], [], page)
        module = (ROOT / "generator/script/lua/gridsmith.lua").read_text()
        names = re.findall(r"^(?:function )?(gs\.\w+)", module, re.M) + re.findall(
            r"@field (\w+)", module.split("@class gs.Job")[1]
        )
        reference = (ROOT / "docs/scripts.md").read_text() + (ROOT / "docs/domains.md").read_text()
        self.assertEqual([name for name in names if not re.search(f"`(compare = )?{name}", reference)], [])

    def test_links_lead_somewhere(self):
        for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
            for name, anchor in re.findall(r"\]\(([^)#:]*)#?([\w-]*)\)", page.read_text()):
                target = page.parent / name if name else page
                self.assertTrue(target.exists(), f"{page.name}: {name}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                    anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
                    self.assertIn(anchor, anchors, page.name)
