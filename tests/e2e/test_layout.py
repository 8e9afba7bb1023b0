"""A folder includes only folders below it."""

import re
import unittest

from tests.support import ROOT

LAYERS = "cli script tune emit search space compile device formats store report model base runtime".split()


class Layout(unittest.TestCase):
    def test_includes_point_downward(self):
        self.assertCountEqual([path.name for path in (ROOT / "generator").iterdir()], LAYERS)
        for path in (ROOT / "generator").glob("*/*.[ch]"):
            text = path.read_text()
            for folder in set(re.findall(r'#include "(\w+)/', text)) & set(LAYERS):
                self.assertGreaterEqual(LAYERS.index(folder), LAYERS.index(path.parent.name), path)
            self.assertTrue(path.parent.name == "script" or "<lua" not in text, path)
