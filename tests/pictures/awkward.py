"""Programs of each kind whose values would be markup, or DOT, if they were not escaped."""

from prodsys.language.values import quoted

NAMES = ["<script>document.title=1</script>", '"><img src=x onerror=alert(1)>', "</style><!-- &amp; \\N\\", "'];}日本"]
A, B, C, D = map(quoted, NAMES)
_PLAN = f"""
type place = {A}, {B}, {C}, {D}
facts at({A}), road({A}, {B}), road({B}, {C}), road({C}, {D})
operator go(?a: place, ?b: place) if at(?a), road(?a, ?b) then at(?b), not at(?a)
goal at({D})
"""
_RULES = f"""
facts seen({A}), seen({B}), seen({C})
derive known(?x) if seen(?x), ?x != {D}
rule tell if known(?x) then told(?x, {D}), print(?x)
"""
_MODEL = f"""
type name = {A}, {B}
var cell[name, name] in [{C}, {D}]
constraint forall (?x in name: cell[?x, {A}] != cell[?x, {B}])
"""
_GAME = f"""
players {A}, {B}
type word = {B}, {C}, {D}
facts turn({A})
operator say(?w: word) if turn({A}) then said(?w), turn({B}), not turn({A})
operator answer(?w: word) if turn({B}) then over(?w), not turn({B})
utility 0 if over(_)
"""
CASES = {
    "plan": (_PLAN, ["plan"]),
    "goal-stack": (_PLAN, ["plan", "--method", "goal-stack"]),
    "partial-order": (_PLAN, ["plan", "--method", "partial-order"]),
    "run": (_RULES, ["run"]),
    "solve": (_MODEL, ["solve", "--all"]),
    "play": (_GAME, ["play", "--exact"]),
}
