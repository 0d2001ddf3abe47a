"""The same workloads for CLIPS, through clipspy."""

import clips
from clips._clips import lib
from workloads import is_valid_seating, items, readings, signs


def _release(fact):
    lib.ReleaseFact(fact._fact)


# clipspy 1.0.6 passes ReleaseFact one argument too many and hides the error, so no fact is ever freed.
clips.facts.Fact.__del__ = _release


def environment(*constructs):
    clips_environment = clips.Environment()
    for construct in constructs:
        clips_environment.build(construct)
    return clips_environment


def seating(guests):
    env = environment(
        "(deftemplate guest (slot name) (slot sex) (slot hobby))",
        "(deftemplate stage (slot name))",
        "(deftemplate seating (slot id) (slot parent) (slot seat) (slot name) (slot copied))",
        "(deftemplate next-id (slot value))",
        "(deffacts start (stage (name invite)) (next-id (value 1)))",
        f"""(defrule invite ?s <- (stage (name invite)) =>
              (loop-for-count (?g 1 {guests}) (loop-for-count (?h 0 2)
                (if (<> ?h (mod ?g 3)) then (assert (guest (name ?g) (sex (mod ?g 2)) (hobby ?h))))))
              (modify ?s (name start)))""",
        """(defrule first-seat ?s <- (stage (name start)) (guest (name ?g)) ?n <- (next-id (value ?id)) =>
              (assert (seating (id ?id) (parent 0) (seat 1) (name ?g) (copied yes)) (sits ?id ?g 1))
              (modify ?n (value (+ ?id 1))) (modify ?s (name assign)))""",
        """(defrule next-seat ?s <- (stage (name assign))
              (seating (id ?parent) (seat ?seat) (name ?left) (copied yes))
              (guest (name ?left) (sex ?sex) (hobby ?hobby)) (guest (name ?g) (sex ~?sex) (hobby ?hobby))
              ?n <- (next-id (value ?id)) (not (sits ?parent ?g ?)) (not (tried ?parent ?g ?hobby)) =>
              (assert (seating (id ?id) (parent ?parent) (seat (+ ?seat 1)) (name ?g) (copied no))
                      (sits ?id ?g (+ ?seat 1)) (tried ?parent ?g ?hobby))
              (modify ?n (value (+ ?id 1))) (modify ?s (name copy)))""",
        """(defrule copy-seat (declare (salience 1)) (stage (name copy))
              (seating (id ?id) (parent ?parent) (copied no)) (sits ?parent ?g ?seat) (not (sits ?id ?g ?)) =>
              (assert (sits ?id ?g ?seat)))""",
        """(defrule copied ?s <- (stage (name copy)) ?row <- (seating (copied no)) =>
              (modify ?row (copied yes)) (modify ?s (name check)))""",
        f"""(defrule full (declare (salience 1)) (stage (name check)) (seating (id ?id) (seat {guests})) =>
              (do-for-all-facts ((?f sits)) (= (nth$ 1 ?f:implied) ?id)
                (assert (table (nth$ 3 ?f:implied) (nth$ 2 ?f:implied))))
              (halt))""",
        "(defrule go-on ?s <- (stage (name check)) => (modify ?s (name assign)))",
    )

    def work():
        env.reset()
        firings = env.run()
        table = sorted(tuple(fact) for fact in env.eval("(find-all-facts ((?f table)) TRUE)"))
        return firings, is_valid_seating([guest for _, guest in table])

    return work


def closure(nodes):
    env = environment(
        "(deftemplate edge (slot a) (slot b))",
        "(deftemplate path (slot a) (slot b))",
        "(defrule base (edge (a ?a) (b ?b)) => (assert (path (a ?a) (b ?b))))",
        "(defrule step (path (a ?a) (b ?b)) (edge (a ?b) (b ?c)) => (assert (path (a ?a) (b ?c))))",
    )

    def work():
        env.eval(f"(loop-for-count (?i 1 {nodes - 1}) (assert (edge (a ?i) (b (+ ?i 1)))))")
        return env.run()  # on a chain, each firing makes one path

    return work


def _range_rules(rules):
    return environment(
        "(deftemplate reading (slot id) (slot value))",
        "(deftemplate band (slot id) (slot number))",
        *(
            f"(defrule r{n} (reading (id ?id) (value ?v&:(>= ?v {10 * n})&:(< ?v {10 * n + 10})))"
            f" => (assert (band (id ?id) (number {n}))))"
            for n in range(rules)
        ),
    )


def ranges(rules, facts):
    env = _range_rules(rules)
    reading, rows = env.find_template("reading"), readings(facts, rules)

    def work():
        for number, value in rows:
            reading.assert_fact(id=number, value=value)
        return env.run(), sum(band["id"] * band["number"] for band in env.find_template("band").facts())

    return work


def compiling(rules):
    def work():
        env = _range_rules(rules)
        return sum(1 for _ in env.rules())

    return work


def round_trips(trips):
    env = environment(
        "(deftemplate sign (slot kind) (slot level))",
        "(deftemplate advice (slot number) (slot level))",
        *(
            f"(defrule r{n} (sign (kind {n % 10}) (level ?a&:(> ?a {20 * (n // 10)})))"
            f" (sign (kind {(n + 1) % 10}) (level ?b)) => (assert (advice (number {n}) (level (+ ?a ?b)))))"
            for n in range(50)
        ),
    )
    sign, advice = env.find_template("sign"), env.find_template("advice")

    def work():
        total = 0
        for trip in range(trips):
            env.reset()
            for kind, level in signs(trip):
                sign.assert_fact(kind=kind, level=level)
            env.run()
            total += sum(fact["level"] for fact in advice.facts())
        return total

    return work


def adding(facts):
    env = environment(
        "(deftemplate item (slot id) (slot bin) (slot name))",
        "(defrule look (item (bin 7) (id ?id)) => (assert (seen ?id)))",
    )

    def work():
        item = env.find_template("item")
        for number, bin_number, name in items(facts):
            item.assert_fact(id=number, bin=bin_number, name=name)
        return env.run()

    return work


adding_at_once = adding  # clipspy has no call that takes many rows


def counter(firings):
    env = environment(
        "(deftemplate counter (slot value))",
        f"(defrule step ?c <- (counter (value ?v&~{firings})) => (modify ?c (value (+ ?v 1))))",
    )
    env.assert_string("(counter (value 0))")
    return lambda: (env.run(), next(iter(env.facts()))["value"])
