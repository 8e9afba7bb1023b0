"""A seeded sample of the planted faults. `make bench-checks` runs them all, on a GPU."""

import random

from tests import support
from tests.mutation import mutants

# The host device runs one thread at a time, so it shows no race, and its shared memory has no bounds.
NEED_A_GPU = ("barriers", "window[BLOCK - 2]")


class Mutants(support.Case):
    def sample(self, *families):
        for family in families:
            planted = [
                mutant
                for mutant in mutants.mutants_of(family)
                if not any(mark in mutant.kind + mutant.line for mark in NEED_A_GPU)
            ]
            batch = random.Random(21).sample(planted, 4)
            fates, refusal = mutants.tune(support.GRIDSMITH, self.device, batch)
            self.assertIsNone(refusal)
            self.assertEqual([mutants.name_of(one) for one, fate in zip(batch, fates) if fate == "shipped"], [])

    def test_vectors(self):
        self.sample("map", "stencil", "histogram", "gather", "argmax")

    def test_rows(self):
        self.sample("reduction", "scan", "softmax")

    def test_matrices(self):
        self.sample("gemm", "transpose", "normalisation")

    def test_each_proof_is_of_a_mutant_that_the_rules_plant(self):
        planted = {mutants.name_of(mutant) for family in mutants.families() for mutant in mutants.planted_in(family)}
        self.assertLess(set(mutants.EQUIVALENT), planted)
