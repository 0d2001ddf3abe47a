"""A variable that is used once and looks like a slip for another."""

import pytest

import prodsys
from tests.language.reading import assert_one_error

SLIPS = """
    app_id/appid app_id/App_id app_id/appId id/ID x1/x_1 amount/amuont amount/amont amount/ammount amount/amoumt
    amount/amountt account/accoun name/naem item/itme total/totl price/prive price/prce customer/custoner
    address/adress customer_id/custmer_id customer_id/custmerid unit_price/unit_pirce order2/ordre2 color/colour
    größe/gröeß
"""
CHOICES = """
    x/y a/b p/ps n/N x/x_ x1/x2 x1_2/x12 row/row2 min/max from_x/from_y fromx/fromy cost/cost_a cost/costa costa/costb
    cost_a/cost_b src/dst lat/lon width/weight height/weight in/inn item/items value/nvalue name/nname xpos/ypos
    oldxpos/oldypos dist_ab/dist_ba distxy/distyx min_cost/max_cost old_row/old_col employer/employee route/router
    plane/place truck/track state/stage price/prize from/form trial/trail county/country contact/contract
    change/charge sender/lender father/mother later/latter parent/patent driver/diver left/lift word/world
    stock/stack score/store start/started order_id/order_no total/subtotal plane/planet trucks/tracks
"""


def rule(usual, single):
    return f"facts a(1), b(1)\nrule r if a(?{usual}), b({single}) then print(?{usual})"


@pytest.mark.parametrize("pair", SLIPS.split())
def test_a_slip(pair):
    usual, single = pair.split("/")
    assert_one_error(rule(usual, f"§?{single}"), f"a misspelling of ?{usual}", f"?_{single}")
    assert prodsys.parse(rule(usual, f"?_{single}")).rules


@pytest.mark.parametrize("pair", CHOICES.split())
def test_names_that_are_chosen(pair):
    first, second = pair.split("/")
    assert prodsys.parse(rule(first, f"?{second}")).rules
    assert prodsys.parse(rule(second, f"?{first}")).rules


@pytest.mark.parametrize(
    "text",
    [
        "facts a(1, 1)\nrule r if a(?app_id, ?appid) then print(?app_id)",
        "relation a(x, y)\nrule r if a(x=?app_id, y=?appid) then print(?app_id)",
        "function f(?app_id, ?appid) = ?app_id\nrule r then print(f(1, 2))",
        "facts a(1)\nrule r if a(?app_id), a(?appid) then print(?app_id, ?appid)",
        "facts a(1)\nrule r if a(?app_id) then print(?app_id)\nrule s if a(?appid) then halt",
        'facts a(1)\nrule r if a(?app_id), a(?appid) then print(?app_id, f"{?appid}")',
        "facts gasket(1), gaslet(1)\nrule r if gasket(?gasket), gaslet(?gaslet) then print(?gasket)",
    ],
)
def test_uses_that_show_that_both_are_meant(text):
    assert prodsys.parse(text).rules


@pytest.mark.parametrize(
    "text",
    [
        "goal a(?app_id), a(§?appid)",
        "goal a(§?custmer), customer(?customer)\nfacts customer(1)",
        "derive d(?app_id) if a(?app_id), not a(§?appid)",
        "operator o(?app_id) if a(?app_id), a(§?appid) then b",
        "function f(?app_id) = ?app_id + count(a(§?appid))",
    ],
)
def test_a_slip_in_each_kind_of_statement(text):
    assert_one_error(f"facts a(1)\n{text}", "used only once")


def test_a_slip_in_further_text():
    engine = prodsys.Engine(prodsys.parse("facts a(1)"))
    with pytest.raises(prodsys.InputError, match="used only once"):
        engine.query("a(?app_id), not a(?appid)", app_id=1)
    with pytest.raises(prodsys.InputError, match="used only once"):
        engine.add_rule("rule r if a(?app_id), a(?appid) then print(?app_id)")
