"""Usage: python3 -m bench.checks [--device host] [FAMILY...]   How many planted faults does the gate stop?"""

import argparse
import collections
import concurrent.futures
import os

from bench.common import GRIDSMITH, gpu_name, table
from tests.mutation import mutants

STOPPERS = ["search", "data", "scalars", "reads", "sizes", "races", "range"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("families", nargs="*", default=mutants.families())
parser.add_argument("--device", default="cuda")
options = parser.parse_args()
print(gpu_name() if options.device == "cuda" else "The host device")

planted = [mutant for family in options.families for mutant in mutants.mutants_of(family)]
batches = list(mutants.batches(planted))
with concurrent.futures.ThreadPoolExecutor(max(len(os.sched_getaffinity(0)) // 2, 2)) as pool:
    outcomes = list(pool.map(lambda batch: mutants.tune(GRIDSMITH, options.device, batch), batches))
fates = {mutant: fate for batch, (own, _) in zip(batches, outcomes) for mutant, fate in zip(batch, own)}
refusals = sorted({refusal for _, refusal in outcomes if refusal})

rows = []
for kind in [*dict.fromkeys(rule[0] for rule in mutants.RULES), "all"]:
    counts = collections.Counter(fate for mutant, fate in fates.items() if kind in (mutant.kind, "all"))
    rows.append([kind, counts.total(), *(counts[name] for name in STOPPERS), counts["shipped"]])
table("Faults, by what stopped them first", ["kind", "planted", *STOPPERS, "not stopped"], rows)
shipped = [mutant for mutant, fate in fates.items() if fate == "shipped"]
print(f"\n{1 - len(shipped) / len(fates):.1%} are stopped; {len(mutants.EQUIVALENT)} others give the same results.")
print(*(f"not stopped: {mutants.name_of(mutant)}" for mutant in shipped), sep="\n")
print(f"{len(refusals)} runs refused a right kernel.", *refusals, sep="\n")
