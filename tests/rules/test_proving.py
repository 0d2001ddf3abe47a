"""`prove` asks what it needs, in written order, and never takes what is open for false."""

import pickle

import pytest

import prodsys
from prodsys import PAUSE, UNKNOWN, Engine, InputError

CLINIC = """
relation temperature(degrees: float)
askable temperature(_) "Temperature?"
askable cough "Cough?"
askable rash "Rash?"
askable hurts(?part) f"{?part}?"
derive fever "38 or more" if temperature(?t), ?t >= 38
derive diagnosis(measles) if fever, rash
derive diagnosis(flu) if fever, cough, hurts(head)
derive diagnosis(cold) if not fever, hurts(throat)
derive diagnosis(bronchitis) if cough, hurts(chest)
"""
FLU = {"Temperature?": 39.2, "Rash?": False, "Cough?": True, "head?": True, "chest?": True}
ABC = 'askable a "a"\naskable b "b"\naskable c "c"\n'
SIGNS = 'type sign = x, y, z\nrelation has(sign: sign)\naskable has(?s) f"{?s}"\n'


def engine_of(text, ask=PAUSE, **options):
    return Engine(prodsys.parse(text, name="t"), ask=ask, **options)


def outcome(text, goal, answers, **options):
    result = engine_of(text, answers).prove(goal, **options)
    return result.status, [tuple(each.values()) for each in result.bindings], " ".join(result.asked)


def test_it_stops_at_the_first_proof_unless_all_are_wanted():
    assert outcome(CLINIC, "diagnosis(?d)", FLU) == ("proved", [("flu",)], "Temperature? Rash? Cough? head?")
    assert outcome(CLINIC, "diagnosis(?d)", FLU, all=True)[1] == [("flu",), ("bronchitis",)]


def test_a_goal_asks_only_about_itself():
    assert outcome(CLINIC, "diagnosis(?d)", FLU, d="bronchitis") == ("proved", [("bronchitis",)], "Cough? chest?")
    assert outcome(CLINIC, "diagnosis(gout)", {}) == ("refuted", [], "")


@pytest.mark.parametrize(
    ("statements", "goal", "answers", "expected"),
    [
        ("derive v(one) if a\nderive v(other) if true", "v(?v)", {"a": True}, ("proved", [("one",)], "a")),
        ("derive v(one) if a\nderive v(other) if true", "v(?v)", {"a": False}, ("proved", [("other",)], "a")),
        ("facts b\nderive p if a\nderive p if b", "p", {}, ("proved", [()], "")),
        ("relation never\nderive p if a, b, never", "p", {}, ("refuted", [], "")),
        ("", "(a or b), not c", {"a": True, "c": False}, ("proved", [()], "a c")),
        ("derive g if a, b\nderive g if c", "g", {"a": UNKNOWN, "c": True}, ("proved", [()], "a c")),
        (
            'relation col(o, c) key o\naskable col(?o, ?c) f"{?o}{?c}"\nfacts col(car, red)',
            "col(car, blue)",
            {},
            ("refuted", [], ""),
        ),
        ('askable t(ann, _) "ann"\naskable t(?p, ?v) f"{?p}{?v}"', "t(ann, 3)", {"ann": 4}, ("refuted", [], "ann")),
        ("", "a, b", {"a": UNKNOWN, "b": False}, ("refuted", [], "a b")),
        ("", "a, b", {"a": "Unknown", "b": True}, ("open", [], "a b")),
        ("", "(a or b)", {"a": UNKNOWN, "b": True}, ("proved", [()], "a b")),
        ("", "not a", {"a": UNKNOWN}, ("open", [], "a")),
        ("", "(a or (b and a and c))", {"a": UNKNOWN}, ("open", [], "a")),
        ("", "?n = (1 if a else (2 if b else 3))", {"a": False, "b": True}, ("proved", [(2,)], "a b")),
        (SIGNS, "has(?s)", {"x": False, "y": True}, ("proved", [("y",)], "x y")),
        (SIGNS, "not has(_)", dict.fromkeys("xyz", False), ("proved", [()], "x y z")),
        (SIGNS, "forall (?s in sign: has(?s))", {"x": True, "y": False}, ("refuted", [], "x y")),
        (SIGNS, "count(has(_)) >= 2", {"x": True, "y": True}, ("proved", [()], "x y")),
        (SIGNS, "count(has(_)) >= 2", {"x": False, "y": False}, ("refuted", [], "x y")),
        (SIGNS, "count(has(_)) >= 2", {"x": UNKNOWN, "y": True, "z": True}, ("proved", [()], "x y z")),
        (SIGNS, "?n = count(has(_))", {"x": True, "y": False, "z": True}, ("proved", [(2,)], "x y z")),
        (SIGNS, "?n = count(has(_))", {"x": UNKNOWN}, ("open", [], "x")),
        (SIGNS, "?c = certainty(0.5 for has(_))", {"x": UNKNOWN, "y": True, "z": True}, ("proved", [(0.75,)], "x y z")),
        (
            'askable ok(?p) f"{?p}"\nfacts person(ann)',
            "ok(?p), person(?p)",
            {"ann": True},
            ("proved", [("ann",)], "ann"),
        ),
        ('askable ok(?p) f"{?p}"\nderive fit(?p) if ok(?p)', "not fit(ann)", {"ann": False}, ("proved", [()], "ann")),
        ('askable n(_) "n"', "n(?n), ?n != 0, 10 / ?n > 1, a", {"n": 0}, ("refuted", [], "n")),
        ('askable r(left, _) "left"\nfacts r(right, 2)', "r(?k, 2)", {"left": 3}, ("proved", [("right",)], "")),
    ],
)
def test_what_is_asked_and_found(statements, goal, answers, expected):
    assert outcome(ABC + statements, goal, answers) == expected


@pytest.mark.parametrize(
    "recursion", ["line(?x, ?m), parent(?m, ?y)", "parent(?x, ?m), line(?m, ?y)", "line(?x, ?m), line(?m, ?y)"]
)
def test_recursion_ends_on_a_cycle(recursion):
    text = (
        'askable parent(?x, _) f"{?x}"\nderive line(?x, ?y) if ' + recursion + "\nderive line(?x, ?y) if parent(?x, ?y)"
    )
    answers = {"ann": "bo", "bo": "cy", "cy": "ann"}
    assert outcome(text, "line(ann, cy)", answers) == ("proved", [()], "ann bo")
    assert outcome(text, "line(ann, di)", answers) == ("refuted", [], "ann bo cy")


def test_a_recursion_that_counts_ends_with_the_answers():
    text = 'askable more(?n) f"{?n}"\nderive n(0) if true\nderive n(?n + 1) if n(?n), more(?n)'
    assert outcome(text, "n(?n)", {"0": True, "1": False}, all=True) == ("proved", [(0,), (1,)], "0 1")


def test_depth_takes_no_stack():
    text = 'askable lit "lit"\nfacts forall (?i in 1..1500: next(?i, ?i + 1))\n'
    text += "derive on(1501) if lit\nderive on(?i) if next(?i, ?j), on(?j)"
    engine = engine_of(text)
    assert len(engine.prove("on(1)").question.subgoals) == 1501
    engine.answer("lit", True)
    assert engine.prove("on(1)").status == "proved"


def test_plain_derived_relations_answer_in_written_order():
    engine = engine_of("relation flag\nderive v(refer) if flag\nderive v(accept) if true\nderive w(?v) if v(?v)")
    engine.add("flag")
    assert engine.prove("w(?v)").bindings == [{"v": "refer"}]
    assert engine.prove("w(maybe)").status == "refuted"


def test_a_question_with_no_value_to_ask_about_leaves_the_goal_open():
    result = engine_of(CLINIC).prove("hurts(?part)")
    assert (result.status, result.reason) == ("open", "hurts(_) cannot be asked, as nothing says about which values")


def test_unknown_is_a_value_where_the_type_has_it():
    text = 'type reply = yes, unknown\nrelation r(reply: reply)\naskable r(_) "r"'
    assert (
        outcome(text, "r(?r)", {"r": UNKNOWN})
        == outcome(text, "r(?r)", {"r": "unknown"})
        == ("proved", [("unknown",)], "r")
    )


@pytest.mark.parametrize(
    "rule",
    [
        "if not a then print(0)",
        "if count(a) == 0 then print(0)",
        "if forall (a: b) then print(0)",
        "if (b or not a) then print(0)",
        "then print(count(a))",
        "if n(_) then forall (n(?x), not a: m(?x)), print(0)\nfacts n(1)",
        "if p then print(0)\nderive p if not q\nderive q if a",
        "if f() then print(0)\nfunction f() = not a",
        "if n(?x) as ?f, not (a, ?f.v > 0) then print(0)\nrelation n(v)\nfacts n(1)",
    ],
)
def test_no_rule_fires_until_its_question_is_answered(rule):
    engine = engine_of(f"{ABC}rule r {rule}")
    assert engine.run().firings == 0
    engine.answer("a", UNKNOWN)
    assert engine.run().firings == 0
    engine.answer("a", False)
    assert engine.run().output == ["0"]


def test_a_goal_and_a_query_wait_too():
    engine = engine_of(ABC + "goal not a")
    assert (engine.run().status, engine.query("not a")) == ("quiescent", [])
    engine.answer("a", "no")
    assert (engine.run().status, engine.query("not a"), len(engine)) == ("goal", [{}], 0)


def test_a_question_says_what_it_is_for():
    question = engine_of(CLINIC).prove("diagnosis(?d)").question
    assert [(each.fact, each.position.line, each.description) for each in question.subgoals] == [
        ("fever", 7, "38 or more"),
        ("diagnosis(measles)", 8, ""),
    ]
    assert (question.goal, question.type, question.match) == ("diagnosis(?d)", "float", None)


@pytest.mark.parametrize("restart", ["none", "copy", "pickle", "json", "yaml"])
def test_a_paused_proof_ends_as_one_that_never_paused(restart, tmp_path):
    answers = FLU | {"Rash?": UNKNOWN}
    engine = engine_of(CLINIC)
    while (result := engine.prove("diagnosis(?d)")).status == "asking":
        if restart in ("json", "yaml"):
            engine.save(tmp_path / f"case.{restart}")
            (engine := engine_of(CLINIC)).load(tmp_path / f"case.{restart}")
        elif restart != "none":
            engine = engine.copy() if restart == "copy" else pickle.loads(pickle.dumps(engine))
        engine.answer(str(result.question), answers[result.question])
    assert result.to_dict() == engine_of(CLINIC, answers).prove("diagnosis(?d)").to_dict()
    assert result.to_dict()["answers"][1] == {"prompt": "Rash?", "answer": None, "known": False}


def test_an_answer_can_be_withdrawn_or_changed():
    engine = engine_of(CLINIC, dict(FLU))
    engine.prove("diagnosis(?d)")
    engine.forget("Cough?")
    assert engine.facts("diagnosis") == []
    engine.answer("Rash?", True)
    assert engine.facts("diagnosis") == [("measles",)]
    engine.answer("Temperature?", "36.5")
    assert (engine.facts("temperature"), engine.facts("diagnosis")) == ([(36.5,)], [])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda engine: engine.answer("Temperature?", "warm"), "must be a number"),
        (lambda engine: engine.answer("Coughs?", True), 'no question "Coughs\\?" has been put'),
        (lambda engine: engine.answer(3, True), "a question or its prompt"),
        (lambda engine: engine.forget("Cough?"), "has no answer to forget"),
        (lambda engine: engine.prove(), "has no goal"),
        (lambda engine: engine.prove("diagnosis(?d)", e=1), "no variable \\?e"),
        (lambda engine: engine.change("forall (not fever: cough)"), "fever rests on the askable temperature"),
    ],
)
def test_a_mistaken_call_changes_nothing(call, message):
    engine = engine_of(CLINIC)
    engine.answer("Temperature?", 39)
    with pytest.raises(InputError, match=message):
        call(engine)
    assert engine.base_facts() == [("temperature", (39.0,))]


RULES = """
relation age(years: int)
rule greet then print("hello"), ask age(_) "Age?", ask member "Member?", print("thanks")
rule tell if age(?a) then print(?a)
"""


def test_a_paused_run_has_done_nothing_by_half(tmp_path):
    engine, output = engine_of(RULES), []
    for prompt, answer in (("Age?", "41"), ("Member?", False)):
        result = engine.run()
        assert (result.status, result.question, result.output, engine.facts("age")) == ("asking", prompt, [], [])
        assert result.to_dict()["question"]["prompt"] == prompt
        engine.save(tmp_path / "case.json")
        (engine := engine_of(RULES)).load(tmp_path / "case.json")
        engine.answer(prompt, answer)
        engine.save(tmp_path / "case.json")
        (engine := engine_of(RULES, on_print=output.append)).load(tmp_path / "case.json")
    assert (engine.run().status, output) == ("quiescent", ["hello", "thanks", "41"])


def test_a_rule_asks_nothing_that_a_fact_settles_and_asks_again_once_it_is_retracted():
    text = 'relation age(years: int)\nrule r then ask age(_) "Age?"\n'
    text += 'rule again if age(?a), ?a < 0 then not age(?a), ask age(_) "Again?"'
    asked, answers = [], [-2, 7]
    engine = engine_of(text, lambda question: asked.append(question) or answers.pop(0))
    engine.add("age", -1)
    engine.run()
    assert (asked, engine.facts("age")) == (["Again?", "Again?"], [(7,)])


def test_rules_and_proofs_share_their_answers():
    engine = engine_of(ABC + 'rule r then ask a "a, from the rule"', {"a, from the rule": False})
    engine.run()
    result = engine.prove("not a")
    assert (result.status, result.asked) == ("proved", [])


def test_a_saved_no_follows_its_fields_and_is_never_lost(tmp_path):
    old = 'relation hurts(side, part)\naskable hurts(?s, ?p) f"{?s} {?p}"'
    engine = engine_of(old, {"left arm": False})
    engine.prove("hurts(left, arm)")
    engine.save(path := tmp_path / "case.json")
    (swapped := engine_of(old.replace("(side, part)", "(part, side)"))).load(path)
    assert swapped.prove("hurts(arm, left)").status == "refuted"
    renamed = engine_of(old.replace("hurts", "aches"))
    with pytest.raises(InputError, match='the saved answer to "left arm" does not fit'):
        renamed.load(path)
    renamed.load(path, migrate=lambda _, fields: ("aches", fields))
    assert renamed.prove("aches(left, arm)").status == "refuted"


def test_a_rule_that_is_added_later_waits_too():
    engine = engine_of(ABC + "rule first if not b then print(1)")
    engine.answer("b", False)
    assert engine.run().output == ["1"]
    engine.add_rule("rule second if not a then print(2)\nderive p if not c")
    assert (engine.run().output, engine.facts("p")) == ([], [])
    engine.remove_rule("first")
    engine.answer("a", False)
    assert (engine.run().output, [rule.name for rule in engine.program.rules]) == (["2"], ["second"])


def test_explanations_name_the_answers_and_what_is_open():
    engine = engine_of(CLINIC + "rule calm if not fever then")
    assert 'is open at `not fever`: nobody has answered "Temperature?"' in str(engine.why_not("calm"))
    assert 'nobody has answered "Temperature?"' in str(engine.why_not("diagnosis(flu)"))
    engine.answer("Temperature?", 36)
    engine.answer("Cough?", False)
    assert '"Cough?" was answered no' in str(engine.why_not("diagnosis(bronchitis)"))
    engine.prove("diagnosis(cold)")
    engine.answer("throat?", True)
    assert str(engine.why("diagnosis(cold)")).split("\n")[1:] == [
        '  hurts(throat) is the answer to "throat?" (t:6)',
        "  not fever",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('askable a "a"\naskable a "again"', "t:2:1: error: this is already askable, at t:1"),
        ('askable a(?x, ?x + 1) "a"', "cannot compute a field"),
        ('askable a(_, _) "a"', "asks for one field"),
        ('askable a "a"\nderive a if true', "a is derived"),
        ('askable a f"{?x}"', "\\?x"),
        ('askable a "a"\nfacts forall (not a: b)', "a is askable, and loading asks no questions"),
    ],
)
def test_a_faulty_askable_is_an_error(text, message):
    with pytest.raises(InputError, match=message):
        prodsys.parse(text, name="t")


@pytest.mark.parametrize(
    ("solver", "text"),
    [
        (prodsys.plan, "operator go if p then done\ngoal done"),
        (prodsys.solve, "var x in 1..2\nconstraint x == (1 if p else 2)"),
        (prodsys.best_move, "players me\nfacts turn(me)\noperator go if turn(me), p then not turn(me)\nutility 1"),
    ],
)
def test_what_asks_no_questions_refuses_an_open_condition(solver, text):
    with pytest.raises(InputError, match=r"p rests on the askable a, and .* asks no questions"):
        solver(prodsys.parse(f"{ABC}derive p if a\n{text}"))


def test_an_answer_that_a_rule_has_copied_can_be_planned_with():
    program = prodsys.parse(
        ABC
        + 'derive p if not b\nrule get then ask a "a"\nrule copy if a then may\noperator go if may then done\ngoal done'
    )
    assert prodsys.plan(program, ask={"a": True}).cost == 1
    with pytest.raises(InputError, match="only an Engine can pause"):
        prodsys.plan(program, ask=PAUSE)


def test_the_new_words_are_still_names():
    assert engine_of("facts askable, key(sheet)\nrule r if askable then print(unknown)").run().output == ["unknown"]


def test_money_and_times_are_asked_for_and_asked_about():
    text = """
relation price(amount: decimal(2))
relation due(at: datetime)
askable price(_) "price"
askable due(_) "due"
askable fair(?p, ?t) f"{?p} by {hour(?t)}"
rule haggle if price(?p), due(?t), not fair(?p, ?t) then print(?p * 3)"""
    engine = engine_of(text, {"price": "0.10", "due": "2024-03-01 09:30", "0.1 by 9": False})
    assert engine.prove("price(?p), due(?t), fair(?p / 3, ?t)").status == "open"
    assert engine.prove("price(?p), due(?t), fair(?p, ?t)").asked == ["0.1 by 9"]
    assert engine.run().output == ["0.30"]
    with pytest.raises(InputError, match="at most 2 places"):
        engine.answer("price", "0.125")


def test_a_shortest_route_waits_for_the_roads_that_it_needs():
    text = """
type place = a, b, c
facts road(a, b, 1), road(b, a, 1), road(b, c, 1), road(a, c, 5)
askable clear(?x, ?y) f"{?x}{?y}"
derive route(a, 0) if true
derive route(?y, ?d + ?km) if best(?x, ?d), road(?x, ?y, ?km), clear(?x, ?y)
derive best(?x, ?m) if ?x in place, ?m = min(?d for route(?x, ?d))"""
    for answers, length in (({"bc": True}, 2), ({"bc": False}, 5)):
        engine = engine_of(text, {"ab": True, "ba": True, "ac": True} | answers)
        assert engine.facts("best") in ([], [("a", 0)])
        assert engine.prove("best(c, ?d)").bindings == [{"d": length}] == engine.query("best(c, ?d)")


def test_a_number_keeps_its_own_form_whoever_asks():
    text = 'relation f(v: float)\nrelation d(v: decimal(1))\nfacts d(2.5)\naskable f(_) "f"\nderive q(?v) if f(?v)\n'
    engine = engine_of(text + "rule r if d(?x), not q(?x) then\nderive t(?x * 3) if (f(?x) or d(?x))", {"f": 2.5})
    assert engine.run().firings == 0
    assert engine.prove("d(?x), q(?x)").status == "proved"
    engine.answer("f", 0.1)
    assert (engine.prove("t(0.3)").status, engine.run().firings) == ("proved", 1)


def test_a_score_of_many_parts_does_not_try_each_combination():
    parts = range(40)
    bands = [f"derive p{n}({band}) if v({n}, ?x), ?x // 10 == {band}" for n in parts for band in range(4)]
    total = f"derive score({' + '.join(f'?p{n}' for n in parts)}) if {', '.join(f'p{n}(?p{n})' for n in parts)}"
    text = "\n".join(['askable v(?n, _) f"{?n}"', *bands, total, "rule r if not score(0) then"])
    engine = engine_of(text, lambda _: 25, budget=prodsys.Budget(time_limit=60))
    assert (engine.prove("score(?s)").bindings, engine.run().firings) == ([{"s": 80}], 1)


def test_an_answer_to_a_rule_is_neither_lost_nor_doubled():
    engine = engine_of(ABC + 'facts go\nderive n if not a\nrule r if go then ask a "a"')
    engine.answer(engine.run().question, False)
    engine.change("not go")
    assert (engine.run().firings, engine.facts("n")) == (0, [()])
    engine = engine_of('rule r then ask t(_) "t"')
    engine.answer(engine.run().question, 1)
    engine.add("t", 2)
    assert (engine.run().firings, engine.facts("t")) == (1, [(2,)])


def test_paused_calls_do_not_disturb_each_other():
    engine = engine_of(ABC + 'facts t(0)\nrule r if t(0) then not t(0), ask t(_) "t", print("fired")')
    question = engine.run().question
    engine.answer(engine.prove("a, b").question, True)
    assert engine.prove("t(0)").asked == []
    engine.answer(question, 3)
    assert (engine.run().output, engine.prove("a, b").asked) == (["fired"], ["a", "b"])


def test_only_the_answer_itself_is_called_one():
    engine = engine_of(CLINIC)
    engine.answer("Temperature?", 39)
    assert pickle.loads(pickle.dumps(engine)).why("temperature(39)").how == "answered"
    engine.change("not temperature(_), temperature(37)")
    assert engine.why("temperature(37)").how == "added"


def test_a_question_is_found_by_its_new_wording(tmp_path):
    engine = engine_of(CLINIC)
    engine.prove("hurts(arm)")
    engine.save(tmp_path / "case.json")
    (engine := engine_of(CLINIC.replace("{?part}?", "Sore {?part}?"))).load(tmp_path / "case.json")
    engine.answer("Sore arm?", True)
    assert engine.facts("hurts") == [("arm",)]


def test_a_paused_result_can_be_pickled():
    result = engine_of(CLINIC).prove("fever")
    copied = pickle.loads(pickle.dumps(result))
    assert (copied.to_dict(), copied.question.accept("38")) == (result.to_dict(), 38.0)


def test_the_rules_cannot_change_under_a_proof():
    engine = engine_of(ABC, lambda _: engine.add_rule("rule r then"))
    with pytest.raises(prodsys.RunError, match="until the proof is over"):
        engine.prove("a")


def test_what_is_open_is_named_as_it_was_written():
    engine = engine_of(ABC + "operator go if not a then done\nrule r if b then c2\nrule u then out(count(a))")
    with pytest.raises(InputError, match="`not a` is open"):
        engine.apply(("go", ()))
    assert "is open at `count(a)`" in str(engine.why_not("u"))
    assert engine.prove("c2").reason.startswith('rule r may yet assert c2, but nobody has answered "b"')


def test_a_prompt_that_hides_its_variable_gets_a_warning():
    (warning,) = prodsys.parse('askable hurts(?p) "Does your {?p} hurt?"').warnings
    assert warning.message == "the prompt does not say which ?p it is about"
