"""PDDL as people write it."""

import pytest

import prodsys
from tests.language.reading import assert_one_error, diagnostics

DOMAIN = """(define (domain trips) (:requirements :typing :action-costs)
  (:types car boat - vehicle place)
  (:constants home - place)
  (:predicates (at ?v - vehicle ?p - place) (road ?a ?b - place) (seen ?p - place))
  (:functions (total-cost) (toll ?p - place) - number)
  (:action drive :parameters (?c - car ?a ?b - place)
    :precondition (and (at ?c ?a) (road ?a ?b))
    :effect (and (at ?c ?b) (not (at ?c ?a)) (increase (total-cost) 2))))
"""
PROBLEM = """(define (problem trip) (:domain trips)
  (:objects mini - car inn town - place)
  (:init (at mini home) (road home inn) (road inn town) (= (total-cost) 0))
  (:goal (at mini town))
  (:metric minimize (total-cost)))
"""
PLAN = (("drive", ("mini", "home", "inn")), ("drive", ("mini", "inn", "town")))


def edited(*changes):
    text = DOMAIN + PROBLEM
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def solved(*changes):
    return prodsys.plan(prodsys.parse(edited(*changes)), optimal=True)


UNTIDY = {
    "as it is": (),
    "upper case": (DOMAIN, DOMAIN.upper()),
    "CRLF": ("\n", " ; note (\r\n"),
    "no space before a variable": ("(at ?c ?a)", "(at?c?a)"),
    "no space after the dash": ("?c - car", "?c -car"),
    "no requirements": ("(:requirements :typing :action-costs)", ""),
    "unused requirements": (":typing", ":durative-actions :fluents"),
    "empty sections": ("(:constants", "(:constraints (and)) (:constants) (:functions) () (:constants"),
    "sections out of order": ("(:constants home - place)", "", "2))))", "2))) (:constants home - place))"),
    "empty formulas": ("(and (at", "(and () (and) (at"),
    "an action with nothing in it": ("(:action", "(:action rest :parameters () :precondition () :effect) (:action"),
    "either": ("?c - car", "?c - (either boat car)"),
    "two parents": ("(:types", "(:types duck - car duck - boat", "mini - car", "mini - duck"),
    "object as a type": ("vehicle place)", "vehicle place - object object)"),
    "one name for all": ("(:predicates", "(:predicates (drive)", "car", "drive", "(:objects", "(:objects drive - boat"),
    "a repeated variable": ("(road ?a ?b - place)", "(road ?a ?a - place)"),
    "repeated facts and objects": ("(:init", "(:init (road home inn)", "inn town - place", "inn town home inn - place"),
    "not in :init": ("(:init", "(:init (not (seen inn))"),
    "no initial cost": ("(= (total-cost) 0)", ""),
    "bare functions": (
        *("(:functions (total-cost)", "(:functions total-cost fare - number"),
        *("(increase (total-cost) 2)", "(increase total-cost fare)"),
        *("(= (total-cost) 0)", "(= total-cost 0) (= fare 2)"),
        *("minimize (total-cost)", "minimize total-cost"),
    ),
    "a predicate that is named equal": ("road", "equal"),
    "in-package": ("(define", '(in-package "PDDL")\n(define'),
    "equality": ("(road ?a ?b))", "(road ?a ?b) (not (= ?a ?b)))"),
    "a disjunctive goal": ("(:goal (at mini town))", "(:goal (or (seen inn) (exists (?c - car) (at ?c town))))"),
    "a universal goal": ("(at mini town)", "(forall (?p - place) (imply (at mini ?p) (= ?p town)))"),
    "conditional effects": (
        *("(increase", "(forall (?p - place) (when (road ?a ?p) (seen ?p))) (increase"),
        *("(at mini town)", "(seen town)"),
    ),
    "a derived predicate": (
        *("(:action", "(:derived (seen ?p - place) (exists (?v) (at ?v ?p))) (:action"),
        *("(at mini town)", "(seen town)"),
    ),
}


@pytest.mark.parametrize("changes", UNTIDY.values(), ids=UNTIDY)
def test_untidy_files_give_the_same_plan(changes):
    result = solved(*changes)
    assert (result.plan, result.cost) == (PLAN, 4)


def test_files_come_in_either_order_with_any_bytes_in_comments(tmp_path):
    domain, problem = tmp_path / "domain.pddl", tmp_path / "problem.pddl"
    domain.write_bytes(b"; caf\xe9\r\n" + DOMAIN.encode())
    problem.write_text(PROBLEM, "utf-8-sig")
    assert prodsys.plan(prodsys.load(domain, problem)).plan == prodsys.plan(prodsys.load(problem, domain)).plan == PLAN


def test_an_action_whose_cost_is_undefined_does_not_apply():
    changes = "(total-cost) 2", "(total-cost) (toll ?b)", "(:init", "(:init (= (toll town) 1.5) (= (toll home) 0)"
    assert "`toll(inn) has a value` does not hold" in solved(*changes).reason
    assert solved(*changes, "(:init", "(:init (= (toll inn) 3)").cost == 4.5


def test_without_a_metric_every_step_costs_one():
    assert solved("(:metric minimize (total-cost))", "").cost == 2


def test_an_add_beats_a_delete():
    assert solved("(not (at ?c ?a))", "(not (at ?c ?a)) (not (at ?c ?b))").plan == PLAN


def test_a_parameter_that_is_listed_twice_has_one_value():
    program = prodsys.parse(edited("(?c - car", "(?c ?c - car", "mini - car", "mini van - car"))
    assert prodsys.plan(program).plan[0] == ("drive", ("mini", "mini", "home", "inn"))
    assert prodsys.validate(program, [("drive", ("mini", "van", "home", "inn"))]).step == 1


@pytest.mark.parametrize(
    ("old", "new", "message", "hint"),
    [
        ("(at mini town)", "§(preference p (at mini town))", "preferences", "PDDL 2.2"),
        ("(:goal", "§(:constraints (always (seen inn))) (:goal", "trajectory constraints", "PDDL 2.2"),
        ("(at mini town)", "§(sometime-before (seen inn) (seen town))", "trajectory constraints", "PDDL 2.2"),
        ("(at mini town)", "(§implies (seen inn) (seen town))", "no predicate implies", "(imply "),
        ("(at mini town)", "§(when (seen inn) (seen town))", "is an effect", "(imply "),
        ("(road ?a ?b))", "(not (§equal ?a ?b)))", "no predicate equal", "(= a b)"),
        ("(:action", "§(:action look :observe (seen home)) (:action", "sensing actions are not supported", "PDDL 2.2"),
        ("(:init", "(:init §(unknown (seen inn))", "sensing actions, are not supported", "PDDL 2.2"),
        ("(total-cost) 2", "(total-cost) §tol", "no function tol", "did you mean toll?"),
        ("(total-cost) 2", "(total-cost) §toll", "takes 1 argument, not 0", "5:"),
        ("(road ?a ?b))", "(> §?a 1))", "?a is not a number", "function"),
        ("(road ?a ?b))", "(> (toll ?a) §1x))", "expected a number", "2.5"),
        ("(road ?a ?b))", "§(> (toll ?a) 1 2))", "takes 2 parts", "(> number number)"),
        ("(road ?a ?b))", "(> §(/ 2) 1))", "takes two numbers", "(/ a b)"),
        ("(road ?a ?b))", "(> §(seen ?a) 1))", "no function seen", "is a predicate"),
        ("(road ?a ?b))", "(§toll ?a))", "is a function", "compare it"),
        ("(road ?a ?b))", "(§!= (toll ?a) 1))", "no predicate !=", "(not (= a b))"),
        ("(road ?a ?b))", "§(increase (toll ?a) 1))", "cannot stand here", "is an effect"),
        ("(road ?a ?b))", "(> §(total-time) 1))", "only a metric", "function"),
        ("(increase (total-cost) 2)", "§(= (total-cost) 2)", "cannot stand here", "assign"),
        ("(total-cost) 2", "(total-cost) §(* #t 2)", "continuous effects", "without continuous change"),
        ("minimize (total-cost)", "§minimise (total-cost)", "expected minimize or maximize", "(:metric"),
        ("minimize (total-cost)", "minimize §(toll inn)", "has no value", "(= (toll inn) 0)"),
        ("minimize (total-cost)", "minimize §(is-violated p)", "preferences", "PDDL 2.2"),
        ("(:init", "(:init §(toll inn 3)", "its value with =", "(= (fuel van) 10)"),
        ("(:init", "(:init (= (toll inn) §(/ 1 0))", "no value", "number"),
        ("(:init", "(:init (= (toll inn) §(toll town))", "cannot read a function", "number"),
        ("- number", "- §place", "object fluents", "number"),
        ("(total-cost) 2", "(total-cost) §1e999", "too large", ""),
        ("(road ?a ?b))", "(§raod ?a ?b) (raod ?b ?a))", "no predicate raod", "did you mean road?"),
        ("(road ?a ?b))", "§(road ?a))", "takes 2 arguments, not 1", "4:"),
        ("(road ?a ?b))", "(road §?x ?x))", "nothing binds ?x", "parameters"),
        ("(at mini town)", "(at mini §twon)", "no object twon", "did you mean town?"),
        ("mini - car", "mini - §cars", "no type cars", "did you mean car?"),
        ("mini - car", "mini §\u2013 car", "unexpected character", "letters, digits"),
        ("inn town -", "inn§, town -", "unexpected character ,", "spaces"),
        ("inn town -", "in§\udce9 town -", "not UTF-8", "UTF-8"),
        ("(?c - car", "(§c - car", "not a variable", "?c"),
        ("(:objects", "§(:objcts", "no section", "did you mean :objects?"),
        (":precondition", "§:preconditions", "expected :parameters", "did you mean :precondition?"),
        ("(:init", "(:init §(and (seen inn))", "without (and", "remove"),
        ("(:init", "(:init (not §(road home inn))", "both true and false", "remove"),
        ("(:goal (at mini town))", "§(:goal (at mini town)", "never closed", ")"),
        ("(total-cost)))", "(total-cost)))§)", "closes nothing", ")"),
        ("(:action", "(:derived (seen ?p) (not §(seen ?p))) (:action", "depends on itself", "plain"),
        (DOMAIN, "§", "needs its domain", "domain's file"),
        (PROBLEM, "§" + DOMAIN, "second domain", "one domain"),
    ],
    ids=lambda text: text[:25],
)
def test_an_error_has_its_place_and_a_hint(old, new, message, hint):
    assert_one_error(edited(old, new), message, hint)


def test_all_errors_come_at_once():
    found = diagnostics(edited("(:init", "(:init (not) (seen moon)", "(road ?a ?b))", "(way ?a ?b))"))
    assert [each.position.line for each in found] == [7, 11, 11]


def test_a_problem_for_another_domain_gets_a_warning():
    (warning,) = prodsys.parse(edited("(:domain trips)", "(:domain tours)")).warnings
    assert "another domain" in warning.message


def test_deep_formulas_work_or_are_refused():
    assert solved("(at mini town)", "(and " * 3000 + "(at mini town)" + ")" * 3000).plan == PLAN
    (found,) = diagnostics(edited("(at mini town)", "(not " * 3000 + "(at mini town)" + ")" * 3000))
    assert "nested" in found.message


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        ("(at mini home)", "(at home mini)", "argument 1 of at is of type vehicle, and home is not"),
        ("(at mini town)", "(at mini mini)", "argument 2 of at is of type place, and mini is not"),
        ("(and (at ?c ?a)", "(and (at ?a ?c)", "argument 1 of at is of type vehicle, and ?a is not"),
        ("(:init", "(:init (= (tol inn) 1)", "the domain has no function tol"),
        ("(road ?a ?b))", "(> (toll ?a) 1))", "toll has no value in :init"),
        ("(:metric minimize (total-cost))", "", "costs are ignored"),
    ],
)
def test_likely_slips_get_one_warning(old, new, warning):
    assert not prodsys.parse(edited("?c - car ?a ?b - place", "?c - (either car place) ?a ?b")).warnings
    (found,) = prodsys.parse(edited(old, new)).warnings
    assert warning in found.message
