"""Races that give the right answer when they are tried."""

import shutil
import unittest

from tests.e2e import test_gate

TILE = "__shared__ volatile float tile[256]; float value = x[min(i, n - 1)];"


@unittest.skipUnless(shutil.which("compute-sanitizer"), "there is no compute-sanitizer")
class Races(test_gate.Case):
    device = "cuda"

    def racy(self, before):
        self.pair("value", "x[i]", before=TILE + before)
        reason = self.tune(verb="build")["checks"]["skipped"].get("races")
        if reason:
            self.skipTest(reason)
        self.assertNotIn("races", self.info())
        self.assertEqual(self.served(1000), [0])
        self.assertRegex(self.stopped_by("races"), "Race reported|hazard")

    def test_a_missing_barrier(self):
        self.racy("tile[threadIdx.x] = 0; if (!MODE) __syncthreads(); if (tile[255 - threadIdx.x] == 77) value = 0;")

    def test_lanes_that_are_taken_to_run_in_step(self):
        self.racy("tile[threadIdx.x] = 0; if (!MODE) __syncwarp(); value += tile[threadIdx.x ^ 1];")
