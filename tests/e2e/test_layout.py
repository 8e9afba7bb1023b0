"""Which folder may include what."""

import re
import unittest

from tests.support import ROOT

LAYERS = "cli script tune emit search space capture compile device report formats store model base runtime".split()
SOURCES = {str(path.relative_to(ROOT / "generator")): path.read_text() for path in ROOT.glob("generator/*/**/*.[ch]")}
JSON_FILES = r"base/(json|codec)\.|store/lock\.c|formats/(formats|t4|tuner_cache)\.|script/documents\.c"


class Layout(unittest.TestCase):
    def test_includes_point_downward(self):
        self.assertCountEqual([path.name for path in (ROOT / "generator").iterdir()], LAYERS)
        for name, text in SOURCES.items():
            own = name.split("/")[0]
            for folder in set(re.findall(r'#include "(\w+)/', text)) & set(LAYERS):
                self.assertGreaterEqual(LAYERS.index(folder), LAYERS.index(own), name)
            self.assertTrue(own == "script" or "<lua" not in text, name)

    def test_json_is_only_where_a_value_leaves_the_process(self):
        users = [name for name, text in SOURCES.items() if re.search(r"\bjson_t\b|base/json\.h|jansson", text)]
        self.assertIn("base/json.c", users)
        self.assertEqual([name for name in users if not re.match(JSON_FILES, name)], [])
