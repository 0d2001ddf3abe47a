"""Prices orders with rules: facts from dataclasses, a supplied function, and an explanation."""

from dataclasses import dataclass

import prodsys

RULES = """
relation order(id: int, customer: string, total: float, discount: int = 0)
function notify(?customer, ?text)

derive regular(?c) if order(customer=?c), sum(?t for order(customer=?c, total=?t)) >= 500

rule reward
  if   order(id=?id, customer=?c, discount=0) as ?o, regular(?c)
  then modify ?o(discount=10), notify(?c, f"10% off order {?id}")
"""


@dataclass
class Order:
    id: int
    customer: str
    total: float


def notify(customer: str, text: str) -> None:
    print(f"to {customer}: {text}")


def main() -> None:
    engine = prodsys.Engine(prodsys.parse(RULES, name="discounts"), functions={"notify": notify})
    engine.add_all("order", [Order(1, "bakery", 320), Order(2, "florist", 90), Order(3, "bakery", 240)])
    engine.run()
    for order in sorted(engine.facts("order")):
        print(f"order {order.id}: {order.discount}% off")
    print("the florist fails at:", engine.why_not("regular(florist)").attempts[0].condition)


if __name__ == "__main__":
    main()
