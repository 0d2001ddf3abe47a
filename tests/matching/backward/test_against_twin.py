"""What a consultation concludes early is what forward chaining concludes from every answer."""

import prodsys
from tests.twins.consultations import ASKABLES, DECLARATIONS, PARTS, Writer, random_answers, twin_of
from tests.twins.seeds import seeded


def ordered(bindings):
    return sorted({tuple(sorted(each.items())) for each in bindings})


def conclusions(engine):
    facts = {(name, *fact) for name in engine.program.derived() for fact in engine.facts(name)}
    return facts | {(match.rule, *sorted(match.bindings.items())) for match in engine.agenda()}


def consultation(rng, unknown=0.0):
    writer, answers, asked = Writer(rng), random_answers(rng), []
    statements = writer.statements()
    replies = {prompt: prodsys.UNKNOWN if rng.random() < unknown else answer for prompt, answer in answers.items()}

    def ask(question):
        asked.append(question)
        return replies[question]

    engine = prodsys.Engine(prodsys.parse(DECLARATIONS + ASKABLES + statements), ask=ask)
    return engine, statements, writer, replies, asked


@seeded(0.3)
def test_a_proof_finds_what_all_the_answers_would_give(rng):
    engine, statements, writer, answers, asked = consultation(rng)
    twin = twin_of(statements, answers)
    for _ in range(3):
        goal, wants_all = writer.goal(), rng.random() < 0.5
        result, expected = engine.prove(goal, all=wants_all), ordered(twin.query(goal))
        assert "cannot be asked" in result.reason or result.status == ("proved" if expected else "refuted")
        assert set(ordered(result.bindings)) <= set(ordered(engine.query(goal))) <= set(expected)
        if wants_all and not result.reason:
            assert ordered(result.bindings) == expected
        assert len(result.bindings) <= 1 or wants_all
        assert conclusions(engine) <= conclusions(twin)
        assert engine.prove(goal, all=wants_all).asked == []
    assert len(asked) == len(set(asked))


@seeded(0.3)
def test_no_verdict_turns_on_an_unknown(rng):
    engine, statements, writer, replies, _ = consultation(rng, unknown=0.3)
    goal = writer.goal()
    result = engine.prove(goal, all=True)
    known = {prompt: replies[prompt] for prompt in result.asked if replies[prompt] is not prodsys.UNKNOWN}
    for _ in range(3):
        twin = twin_of(statements, random_answers(rng) | known)
        assert conclusions(engine) <= conclusions(twin)
        found, expected = ordered(result.bindings), ordered(twin.query(goal))
        assert set(found) <= set(expected) if result.reason else found == expected


@seeded(0.3)
def test_guards_follow_every_change(rng):
    """An engine that has been through changes agrees with a new one, and with the proofs of its own facts."""
    engine, statements, _, answers, _ = consultation(rng, unknown=0.1)
    listed = [prompt for prompt in answers if not prompt.startswith("numb")]
    given, changes = {}, []
    for _ in range(16):
        prompt = rng.choice(listed)
        if rng.random() < 0.35:
            fact = rng.choice([f"seen({rng.choice(PARTS)})", f"near({rng.choice(PARTS)}, {rng.choice(PARTS)})"])
            changes.append(rng.choice(["", "not "]) + fact)
            engine.change(changes[-1])
        elif prompt in given:
            engine.forget(prompt)
            del given[prompt]
        else:
            given[prompt] = answers[prompt]
            engine.answer(prompt, given[prompt])
    fresh = prodsys.Engine(engine.program, ask=prodsys.PAUSE)
    for prompt, answer in given.items():
        fresh.answer(prompt, answer)
    for change in changes:
        fresh.change(change)
    assert conclusions(engine) == conclusions(fresh)
    for name, relation in engine.program.relations.items():
        if name in engine.program.derived():
            goal = f"{name}({', '.join(f'?f{n}' for n in range(len(relation.fields)))})".removesuffix("()")
            backward = fresh.query(f"{goal}, not (a, false)")  # which the matcher alone is not trusted with
            assert ordered(backward) == ordered(engine.query(goal))
    known = {prompt: answer for prompt, answer in given.items() if answer is not prodsys.UNKNOWN}
    assert conclusions(engine) <= conclusions(twin_of(statements, random_answers(rng) | known, changes))
