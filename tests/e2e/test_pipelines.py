"""Lock files, reproducible artefacts, build systems and packages."""

import json
import os
import shutil
import unittest

from tests import support
from tests.support import ROOT, modes

USER = (
    '#include "twice.h"\nint main(void) { _Alignas(16) static float x[1000] = {4}, y[1000]; return twice_launch(0,'
    " 1000, y, x) || y[0] != 8; }\n"
)


class Pipelines(support.Case):
    def files(self, folder):
        return {
            str(path.relative_to(self.folder / folder)): path.read_bytes()
            for path in (self.folder / folder).rglob("*")
            if path.is_file()
        }

    def test_a_stale_lock_names_what_changed(self):
        self.write("helper.h", "")
        self.job(head='#include "helper.h"')
        self.refuses(1, "does not exist", "check")
        self.tune()
        self.script(budget="{evals = 1}", params='{gs.param("BLOCK", {32, 64, 256}, {macro = false})}')
        self.gridsmith("check", "--require-gpu", "host")
        self.refuses(1, "'H100' is required", "check", "--require-gpu", "H100")
        self.refuses(1, "--set values", "check", "--set", "a=1")
        for fields, words in [
            ({"flags": '{"-DX"}'}, "compiler options"),
            ({"grid": "99"}, "launch expressions"),
            ({"tolerance": "{abs = 1}"}, "arguments"),
            ({"sizes": "{{n = 5}}"}, "no entry for twice at n=5"),
            ({"where": "{function() return false end}"}, "no longer allow the winner"),
        ]:
            self.script(**fields)
            self.refuses(1, words, "emit")
        self.script()
        self.write("helper.h", "#define EDITED\n")
        self.refuses(1, "stale.*helper.h has changed", "emit")

    def test_another_binary_needs_allow_rebuild(self):
        self.job()
        self.tune()
        lock = json.loads(self.lock_path().read_text())
        lock["entries"][0]["winner"]["cubins"] = ["0" * 32]
        self.lock_path().write_text(json.dumps(lock))
        self.refuses(1, f"timed on the {lock['entries'][0]['gpu']['name']}, .*--allow-rebuild", "emit")
        self.gridsmith("emit", "--allow-rebuild")
        self.assertIn("not the binary that was timed", self.call("out/twice/twice", "--info").stdout)

    def test_retuning_never_changes_the_header(self):
        headers = []
        for fields in ({}, {**modes([1, 2]), "sizes": "{{n = 5}, {n = 7}}"}):
            self.job(**fields)
            self.gridsmith("build")
            headers.append(self.read("out/twice/twice.h"))
        self.assertEqual(*headers)

    def test_emit_is_reproducible_and_needs_no_gpu(self):
        for place in ("one", "another place"):
            for name in ("kernels", "tuning"):
                shutil.copytree(ROOT / name, self.folder / place / name)
        options = ["--device", "cuda", "--allow-rebuild", "--adaptive", 2]
        self.gridsmith("emit", *options, script="tuning/matadd.lua", cwd=self.folder / "one")
        self.gridsmith("emit", *options, "--out", "elsewhere", script=self.folder / "another place/tuning/matadd.lua")
        self.assertEqual(self.files("one/out/matadd"), self.files("elsewhere/matadd"))
        self.assertRegex(
            self.call("elsewhere/matadd/matadd", status=3, env={"CUDA_VISIBLE_DEVICES": ""}).stderr, "NVIDIA driver"
        )
        self.assertIn("n=8192", self.call("elsewhere/matadd/matadd", "--info").stdout)
        for source in ("matadd.c", "matadd_main.c"):
            self.call(
                "cc",
                "-std=c11",
                "-O2",
                "-Wall",
                "-Wextra",
                "-Wconversion",
                "-Werror",
                "-c",
                f"elsewhere/matadd/{source}",
            )
        self.call("c++", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-x", "c++", "elsewhere/matadd/matadd.h")
        self.call(
            "cc",
            "-shared",
            "-Wl,--whole-archive",
            "elsewhere/matadd/libmatadd.a",
            "-Wl,--no-whole-archive",
            "-o",
            "shared.so",
        )

    def test_a_missing_toolkit(self):
        self.refuses(
            3,
            "CUDA_HOME",
            "emit",
            "--device",
            "cuda",
            "--allow-rebuild",
            script=ROOT / "tuning/matadd.lua",
            env={"CUDA_HOME": str(self.folder)},
        )

    @unittest.skipUnless(support.NVCC, "there is no nvcc")
    def test_cuda_source_builds_with_nvcc(self):
        for name in ("mean", "matmul"):
            self.gridsmith(
                "emit", "--device", "cuda", "--allow-rebuild", "--cuda-source", script=ROOT / f"tuning/{name}.lua"
            )
            self.call(support.NVCC, "-c", "-arch=sm_90", "-Werror", "all-warnings", f"out/{name}/{name}.cu")
            self.assertIn(f"T {name}_launch_cuda", self.call("nm", f"{name}.o").stdout)

    def test_a_make_project(self):
        self.write("a header.h", "")
        self.job(head='#include "a header.h"')
        self.write("user.c", USER)
        self.write(
            "Makefile",
            "user: user.c out/twice/libtwice.a\n\t$(CC) -Iout/twice $^ -o $@\nout/twice/libtwice.a:"
            f" job.lua\n\t{support.GRIDSMITH} build $< --device host --depfile twice.d\n-include twice.d\n",
        )
        self.call("make", env={"MAKEFLAGS": ""})
        self.call("./user")
        self.call("make", "-q", env={"MAKEFLAGS": ""})
        self.write("a header.h", "#define EDITED\n")
        self.call("make", "-q", status=1, env={"MAKEFLAGS": ""})

    def test_the_package_serves_a_cmake_project(self):
        self.call("make", "-C", ROOT, "deb", env={"MAKEFLAGS": ""})
        self.call("dpkg-deb", "-x", max((ROOT / "out").glob("gridsmith_*.deb")), "root")
        self.assertTrue((self.folder / "root/usr/share/man/man1/gridsmith.1").exists())
        self.job()
        self.call("root/usr/bin/gridsmith", "tune", "job.lua", "--device", "host", "--lock", "job.lock")
        self.write("user.c", USER)
        self.write(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(user C)\nfind_package(Gridsmith REQUIRED)\n"
            "gridsmith_add_library(kernel SCRIPT job.lua NAME twice LOCK job.lock OPTIONS --device host)\n"
            "add_executable(user user.c)\ntarget_link_libraries(user kernel)\n",
        )
        compiler = self.write("own-cc", f'#!/bin/sh\necho "$*" >>{self.folder}/used\nexec cc "$@"\n')
        compiler.chmod(0o755)
        settings = [f"-DCMAKE_PREFIX_PATH={self.folder}/root/usr", f"-DCMAKE_C_COMPILER={compiler}"]
        self.call("cmake", "-G", "Ninja", "-B", "the build", *settings)
        self.call("ninja", "-C", "the build")
        self.assertIn("twice.c", self.read("used"))
        self.call("the build/user")
        self.assertIn("no work to do", self.call("ninja", "-C", "the build").stdout)
        self.job("if (n < 0) return;")
        self.assertIn("twice.cu has changed", self.call("ninja", "-C", "the build", status=1).stdout)

    def test_shards_split_exactly_and_merge(self):
        self.job(params='{gs.param("BLOCK", gs.range(32, 320, 32), {macro = false})}')
        shards = [
            [trial["config"]["BLOCK"] for trial in self.tune("--shard", f"{i}/3", "--out", f"s{i}")["trials"]]
            for i in (1, 2, 3)
        ]
        self.assertEqual((sorted(sum(shards, [])), sorted(map(len, shards))), (list(range(32, 321, 32)), [3, 3, 4]))
        self.assertIn("10 new results", self.call(support.GRIDSMITH, "merge", "s1", "s2", "s3").stdout)
        merged = self.files("out")
        self.call(support.GRIDSMITH, "merge", "s1", "s2", "s3")
        self.assertEqual(self.files("out"), merged)
        result = self.tune()
        self.assertEqual((result["measured"], result["reused"], self.lock_path().exists()), (0, 10, True))

    def test_slurm_takes_a_percent_sign_in_a_folder_as_text(self):
        self.job()
        self.write("bin/sbatch", '#!/bin/sh\necho "$@" >>submitted; echo 7\n').chmod(0o755)
        self.gridsmith("tune", "--slurm", 2, "--out", "a%j", env={"PATH": f"{self.folder}/bin:{os.environ['PATH']}"})
        self.assertIn(f"--output={self.folder}/a%%j/slurm/shard-%j.log", self.read("submitted"))

    def test_locks_from_different_gpus_merge(self):
        self.job()
        self.tune("--lock", "a.lock")
        self.write("b.lock", self.read("a.lock").replace("host CPU", "another CPU"))
        for _ in range(2):
            self.call(support.GRIDSMITH, "merge", "a.lock", "b.lock", "--lock", "both.lock")
            self.assertEqual(
                [entry["gpu"]["name"] for entry in json.loads(self.read("both.lock"))["entries"]],
                ["another CPU", "host CPU"],
            )
        self.gridsmith("emit", "--lock", "both.lock")
        self.assertEqual(json.loads(self.call("out/twice/twice", "--json").stdout)["variant"], 1)
