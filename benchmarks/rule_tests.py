"""Times `prodsys test` on generated rules and tests: python benchmarks/rule_tests.py [RULES [TESTS [FACTS]]]"""

import sys
import time

import prodsys


def program_text(rules, tests, facts):
    """Each test's applicant sets off a chain of ten rules, and every rule tests it. The facts are reference data."""
    lines = [
        "relation applicant(id: int, band: int, income: float)",
        "relation rate(region: int, value: float)",
        f"facts forall (?i in 0..{facts - 1}: rate(?i, 1 + ?i / 1000))",
        "derive cheap(?r) if rate(?r, ?v), ?v < 1.05",
    ]
    for n in range(rules):
        before = f", stage(?id, {n - 1})" if n % 10 else ""
        conditions = f"applicant(?id, ?b, ?i), ?b * 10 == {n - n % 10}, ?i > {n}, cheap(?b), not barred(?id){before}"
        lines.append(f"rule r{n} if {conditions} then stage(?id, {n})")
    lines.append("rule bar priority 1 if applicant(?id, _, ?i), ?i < 0 then barred(?id)")
    for n in range(tests):
        band = n % (rules // 10)
        lines.append(f"test t{n} given applicant({n}, {band}, 1e6) expect stage({n}, {band * 10 + 9}), not barred(_)")
    return "\n".join(lines)


def main(rules=200, tests=1000, facts=100):
    began = time.process_time()
    result = prodsys.run_tests(prodsys.parse(program_text(rules, tests, facts)), coverage=True)
    if result.passed != tests:
        sys.exit(str(result))
    print(f"{tests:,} tests on {rules:,} rules and {facts:,} facts: {time.process_time() - began:.2f} CPU s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
