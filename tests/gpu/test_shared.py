"""The end-to-end tests that apply to any device, on a GPU."""

from tests import support
from tests.e2e import test_artefact, test_calls, test_faults, test_features, test_interruptions, test_library
from tests.e2e import test_arguments, test_batching, test_domains, test_gate, test_reuse, test_shipping, test_trust


class Faults(test_faults.Faults):
    device = "cuda"


class Trust(test_trust.Trust):
    device = "cuda"


class Reuse(test_reuse.Reuse):
    device = "cuda"


class Interruptions(test_interruptions.Interruptions):
    device = "cuda"
    kills = 5


class Features(test_features.Features):
    device = "cuda"


class Artefact(test_artefact.Artefact):
    device = "cuda"


class Arguments(test_arguments.Arguments):
    device = "cuda"


class Comparisons(test_arguments.Comparisons):
    device = "cuda"


class Batching(test_batching.Batching):
    device = "cuda"


class Domains(test_domains.Domains):
    device = "cuda"


class Edges(test_domains.Edges):
    device = "cuda"


class Data(test_gate.Data):
    device = "cuda"


class Scalars(test_gate.Scalars):
    device = "cuda"


class Reads(test_gate.Reads):
    device = "cuda"


class Sizes(test_gate.Sizes):
    device = "cuda"


class Sound(test_gate.Sound):
    device = "cuda"


class FromC(test_calls.FromC):
    device = "cuda"


class Bundles(test_shipping.Bundles):
    device = "cuda"


class Library(test_library.Library):
    device = "cuda"

    def build(self, name):
        self.gridsmith("emit", "--allow-rebuild", script=support.ROOT / f"tuning/{name}.lua")
