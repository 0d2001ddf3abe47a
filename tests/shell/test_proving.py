"""`prove`, `forget` and `derive` at the prompt."""

from pathlib import Path

from tests.rules.test_proving import CLINIC


def test_a_consultation(shell):
    Path("sick").write_text(CLINIC, "utf-8")
    Path("answers.yaml").write_text('"Temperature?": 36\n"throat?": yes\n"Cough?": no\n', "utf-8")
    lines = ("not fever", "prove --all diagnosis(?d)", 'forget "throat?"', "forget Cough?", "facts")
    assert shell(*lines, arguments=["sick", "--answers", "answers.yaml"]) == (
        [
            'Open: nobody has answered "Temperature?".',
            *("Proved: diagnosis(?d)", "  ?d = cold"),
            *("- hurts(throat)", "- diagnosis(cold)", "Forgotten.", "temperature(36.0)"),
        ],
        "",
    )


def test_a_typed_derivation_is_kept_current_and_fires_nothing_again(shell):
    Path("links").write_text("facts link(a, b), link(b, c)\nrule tell if link(a, ?n) then print(?n)\n", "utf-8")
    typed = ("derive to(?n) if link(a, ?n)", "derive to(?n)", "  if to(?m), link(?m, ?n)")
    out, err = shell("run", *typed, "add link(c, d)", "run", "reload", "facts to", arguments=["links"])
    assert out[2:7] == [
        "Added a derivation of to: 1 fact.",
        "Added a derivation of to: 2 facts.",
        "+ link(c, d)",
        "+ to(d)",
        "Stopped after 0 firings: no rule is ready.",
    ]
    assert (out[-2:], err) == (["to(b)", "to(c)"], "")


def test_a_faulty_derivation_changes_nothing(shell):
    Path("links").write_text("relation seen(n)\nfacts link(a, b)\nderive p if link(_, _)\n", "utf-8")
    faulty = (
        "derive link(?a, ?b) if link(?b, ?a)",
        "derive p if not p",
        "add seen(a)",
        "derive seen(?n) if link(?n, _)",
    )
    out, err = shell(*faulty, "facts", arguments=["links"])
    assert all(words in err for words in ("link is asserted", "p depends on itself", "seen is derived"))
    assert sorted(out[1:]) == ["link(a, b)", "p", "seen(a)"]
