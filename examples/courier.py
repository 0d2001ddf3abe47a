"""A courier robot reasons about what to deliver, plans, acts, and plans again when a door turns out shut."""

import prodsys

PROGRAM = """
type room = store, hall, office, yard, lab
relation stock(room: room, item: string, left: int)
relation shut(a: room, b: room)

facts
  at(store), shelf(store, gloves), shelf(store, paper)
  door(store, hall), door(hall, lab), door(hall, office), door(office, yard), door(yard, lab)

derive open(?a, ?b) if (door(?a, ?b) or door(?b, ?a)), not shut(?a, ?b), not shut(?b, ?a)

rule reorder
  if   stock(?room, ?item, ?left), ?left < 3
  then wanted(?room, ?item), print(f"the {?room} is short of {?item}")

operator go(?from: room, ?to: room)
  if   at(?from), open(?from, ?to)
  then at(?to), not at(?from)

operator take(?item)
  if   at(?room), shelf(?room, ?item)
  then carrying(?item)

operator deliver(?item)
  if   at(?room), wanted(?room, ?item), carrying(?item)
  then not wanted(?room, ?item), not carrying(?item)
"""
SHUT_DOORS = {("hall", "lab")}  # the real world, which the robot learns of only at the door


def carry_out(engine: prodsys.Engine, steps: tuple[prodsys.Step, ...]) -> bool:
    """Take the steps until the world disagrees. Returns whether all were taken."""
    for step in steps:
        if step.name == "go" and step.arguments in SHUT_DOORS:
            print(f"cannot {step}: the door is shut")
            engine.add("shut", *step.arguments)
            return False
        engine.apply(step)
        print(f"did {step}")
    return True


def main() -> None:
    engine = prodsys.Engine(prodsys.parse(PROGRAM), on_print=print)
    engine.add_all("stock", [("lab", "gloves", 1), ("office", "paper", 8)])
    while True:
        engine.run()
        result = prodsys.plan(engine, goal="not wanted(_, _)", optimal=True)
        if result.plan is None:
            raise SystemExit(f"no plan: {result.reason}")
        print(f"planned {len(result.plan)} steps")
        if carry_out(engine, result.plan):
            break
    print("all delivered")


if __name__ == "__main__":
    main()
