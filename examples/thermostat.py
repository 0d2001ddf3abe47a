"""Follows a stream of readings: derived facts come and go with their reasons, and a listener sees it."""

import prodsys

RULES = """
relation reading(room: string, celsius: float)
relation heating(room: string)

derive cold(?r) if reading(?r, ?t), ?t < 18
derive warm(?r) if reading(?r, ?t), ?t >= 21

rule switch_on
  if   cold(?r), not heating(?r)
  then heating(?r)

rule switch_off
  if   warm(?r), heating(?r)
  then not heating(?r)
"""


def report(event: prodsys.Firing | prodsys.Update) -> None:
    if isinstance(event, prodsys.Firing):
        print(f"  {event.rule} in the {event.bindings['r']}")


def main() -> None:
    engine = prodsys.Engine(prodsys.parse(RULES))
    engine.listen(report)
    reading = engine.add("reading", room="hall", celsius=19)
    for celsius in (17.5, 17.0, 19.5, 21.5):
        print(f"{celsius} degrees")
        reading = engine.modify(reading, celsius=celsius)
        engine.run()


if __name__ == "__main__":
    main()
