import json
import re

from prodsys.authoring.lsp.scanning import RESERVED
from tests.language.syntax.test_grammar import ROOT

FOLDER = ROOT / "editors" / "vscode"


def test_the_files_that_the_extension_names_are_there():
    named = re.findall(r'"\./(.*?)"', (FOLDER / "package.json").read_text())
    assert len(named) == 3 and all((FOLDER / name).is_file() for name in named)


def test_its_grammar_has_just_the_reserved_words():
    patterns = json.loads((FOLDER / "pddl-lite.tmLanguage.json").read_text())["repository"]["code"]["patterns"]
    lists = [re.fullmatch(r"\(\?i\)\\b\(\?:(.*)\)\\b", each.get("match", "")) for each in patterns]
    assert {word for found in lists if found for word in found[1].split("|")} == RESERVED - {"_"}
