"""The end-to-end tests that apply to any device, on a GPU."""

from tests import support
from tests.e2e import test_artefact, test_faults, test_features, test_interruptions, test_library
from tests.e2e import test_reuse, test_trust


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


class Library(test_library.Library):
    device = "cuda"

    def build(self, name):
        self.gridsmith("emit", "--allow-rebuild", script=support.ROOT / f"tuning/{name}.lua")
