"""A quoting service: exact money, a question put to a web form, and a case that outlives a restart and a new tariff.

Each request makes its own engine and keeps nothing but the saved case, so any process may serve the next.
"""

import tempfile
from datetime import date
from decimal import Decimal
from pathlib import Path

import prodsys

RULES = """
type verdict = accept, refer
relation application(driver: string, born: date, starts: date, value: decimal(2))
relation claims(number: int)
relation charge(item: string, amount: decimal(2)) key item
relation decision(verdict: verdict, total: decimal(2))

askable claims(_) "How many claims have you made in five years?"
askable garaged "Is the car kept in a garage?"

derive young if application(born=?born, starts=?starts), years_between(?born, ?starts) < 25
derive risky "Policy 3: two claims or more" if claims(?n), ?n >= 2
derive risky "Policy 4: a young driver's car in the street" if young, not garaged
derive verdict_is(refer) if risky
derive verdict_is(accept) if not risky

rule premium "Tariff 1: 3.75% of the car's value"
  if   application(value=?value)
  then charge(premium, round(?value * 0.0375, 2, half_up))

rule handling "Tariff 2: a handling fee, once"
  if   application(_, _, _, _)
  then charge(handling, 24.90), print("the handling fee is taken")

rule decide priority -1
  if   verdict_is(?verdict)
  then decision(?verdict, sum(?amount for charge(amount=?amount)))
"""
NEW_RULES = (
    RULES.replace("24.90", "29.90")
    + """
rule levy "Tariff 3: a levy of 2.5% of the premium"
  if   charge(premium, ?amount)
  then charge(levy, round(?amount * 0.025, 2, half_up))
"""
)


class Service:
    def __init__(self, rules: str, folder: Path) -> None:
        self.program = prodsys.parse(rules, name="tariff")
        self.folder = folder

    def apply(self, case: str, **application: object) -> str:
        engine = self._engine()
        engine.add("application", **application)
        return self._go_on(engine, case)

    def answer(self, case: str, question: str, answer: str) -> str:
        engine = self._engine()
        engine.load(self.folder / f"{case}.json")
        engine.answer(question, answer)
        return self._go_on(engine, case)

    def _engine(self) -> prodsys.Engine:
        return prodsys.Engine(self.program, ask=prodsys.PAUSE, on_print=print)

    def _go_on(self, engine: prodsys.Engine, case: str) -> str:
        """The next question, or the quote."""
        question = engine.prove("verdict_is(?verdict)").question
        engine.run()
        engine.save(self.folder / f"{case}.json")
        if question is not None:
            return str(question)
        charges = ", ".join(f"{each.item} {each.amount}" for each in engine.facts("charge"))
        decisions = [f"{each.verdict}: {each.total} ({charges})" for each in engine.facts("decision")]
        return decisions[0] if decisions else "an underwriter will be in touch"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        service = Service(RULES, Path(folder))
        born, starts = date(2004, 5, 17), date(2026, 3, 1)
        print(question := service.apply("q17", driver="D-17", born=born, starts=starts, value=Decimal("18990.00")))
        print(question := service.answer("q17", question, "1"))

        print("restart, with a dearer fee and a new levy")
        service = Service(NEW_RULES, Path(folder))
        print(service.answer("q17", question, "yes"))


if __name__ == "__main__":
    main()
