"""Ways to recurse through an aggregate, over nodes `n(id, own)` and edges `e(from, to, weight)`."""

DECLARED = "relation n(id: int, own: int)\nrelation e(from: int, to: int, weight: int)\nrelation off(id: int)\n"
BELOW = "e(?p, ?s, ?w), v(?s, ?c)"

# Any cycle of nodes is an error.
ROLL_UPS = {
    "in the head": f"derive v(?p, ?o + sum(?w * ?c for {BELOW})) if n(?p, ?o)",
    "bound": f"derive v(?p, ?t) if ?t = ?o + ?u, ?u = sum(?w * ?c for {BELOW}), n(?p, ?o)",
    "wildcards": "derive v(?p, ?o + sum(?c for e(?p, ?s, _), v(?s, ?c))) if n(?p, ?o)",
    "by a function": f"""function below(?p, ?k) = ?k * sum(?w * ?c for {BELOW})
function whole(?p, ?c) = ?c + below(?p + 0, 2)\nderive v(?p, whole(?p, ?o)) if n(?p, ?o)""",
    "read by a function": """function of(?s) = sum(?c for v(?s, ?c))
derive v(?p, ?o + sum(?w * of(?s) for e(?p, ?s, ?w))) if n(?p, ?o)""",
    "several relations": f"""derive line(?p, ?s, ?w, ?w * ?c) if {BELOW}
derive lines(?p, sum(?x for line(?p, _, _, ?x))) if n(?p, _)\nderive v(?p, ?o + ?x) if n(?p, ?o), lines(?p, ?x)""",
    "two aggregates": f"derive v(?p, ?o + count({BELOW}, ?c > 2) - sum(?c for {BELOW})) if n(?p, ?o)",
    "other strata in the residue": f"""function own(?p) = sum(?o for n(?p, ?o))
derive v(?p, own(?p) + count(off(_)) + sum(?c * (0 if off(?s) else ?w) for {BELOW})) if n(?p, _)""",
    "product": f"derive v(?p, (?o + product(?c + ?w for {BELOW})) % 7) if n(?p, ?o)",
    "mean": f"derive v(?p, ?o + (mean(?c for {BELOW}) if exists ({BELOW}) else 0)) if n(?p, ?o)",
    "join": f'derive v(?p, f"{{?o}}" + join(str(?p), ?c for {BELOW})) if n(?p, ?o)',
    "all different": f"derive v(?p, ?o + (1 if all_different(?c for {BELOW}) else 0)) if n(?p, ?o)",
    "or": "derive v(?p, ?o + sum(?c for e(?p, ?s, _), (v(?s, ?c) or (off(?s), ?c = 1)))) if n(?p, ?o)",
    "exists": "derive v(?p, ?o + count(e(?p, ?s, _), exists (v(?s, ?c), ?c > -99))) if n(?p, ?o)",
    "a compared key": "derive v(?p, ?o + sum(?c for v(?s, ?c), e(?p, ?t, _), ?s + 1 == ?t + 1)) if n(?p, ?o)",
    "a range of values": f"derive v(?p, ?o + sum(?i for {BELOW}, ?i in 0..abs(?c) % 3)) if n(?p, ?o)",
    "an alias": """relation v(id: int, total: float)
derive v(?p, ?o + sum(?f.total / 2 for e(?p, ?s, _), v(id=?s) as ?f)) if n(?p, ?o)""",
    "certainty": f"""derive said(?p, -1, ?o, ?o / 5) if n(?p, ?o)\nderive said(?p, ?s, ?w, ?c * ?w / 5) if {BELOW}
derive v(?p, round(certainty(?x for said(?p, _, _, ?x)), 3)) if n(?p, _)""",
}

# Whether a cycle is an error depends on the values.
GUARDED = {
    "in a test": "derive v(?p, 1) if n(?p, ?o), count(e(?p, ?s, _), v(?s, _)) >= ?o - 1",
    "winning": "derive v(?p, 1) if n(?p, _), count(e(?p, ?s, _), v(?s, _)) < count(e(?p, _, _))",
    "a threshold": f"""derive said(?p, ?s, ?w) if {BELOW}, ?c > 2
derive v(?p, ?o - sum(?x for said(?p, _, ?x))) if n(?p, ?o)""",
    "an outer value": f"""derive u(?p, ?o + count({BELOW})) if n(?p, ?o)
derive v(?p, sum(?c + 1 for {BELOW}, ?c < ?k) + ?k) if u(?p, ?k)""",
    "a look-up by value": f"derive v(?p, ?o + sum(?k for {BELOW}, n(?c, ?k), not off(?c))) if n(?p, ?o)",
    "a quotient": f"derive v(?p, 12 // (?o - 1 + sum(?c for {BELOW}))) if n(?p, ?o)",
    "the": f"derive v(?p, ?o + (the(?c for {BELOW}) if e(?p, _, _) else 0)) if n(?p, ?o)",
    "min and max": f"""derive v(?p, ?o) if n(?p, ?o), not e(?p, _, _)
derive v(?p, ?x) if n(?p, _), ?x = (min(?c for {BELOW}) if off(?p) else max(?c + 1 for {BELOW}))""",
    "with a closure": """derive r(?p, ?s, ?c) if e(?p, ?s, _), v(?s, ?c)
derive r(?p, ?s, ?c) if r(?q, ?s, ?c), off(?p), off(?q)
derive v(?p, ?o + sum(?c for r(?p, _, ?c))) if n(?p, ?o)""",
    "negamax": f"""derive v(?p, ?o) if n(?p, ?o)
derive v(?p, ?m) if n(?p, _), not off(?p), ?m = max(?w - ?c for {BELOW})""",
    "a series": """derive v(0, ?o) if n(0, ?o), ?o > 0
derive v(?k + 1, 1 + sum(?c for v(?j, ?c), ?j <= ?k)) if v(?k, ?x), ?x < 5 + 3 * count(off(_))""",
}

ROADS = "derive route(?p, ?o) if n(?p, ?o)\nderive route(?p, ?c + ?w) if e(?p, ?s, ?w), v(?s, ?c)\n"
# Only a cycle that improves for ever is an error.
PATHS = {
    "shortest": ROADS + "derive v(?p, ?m) if ?p in 0..5, ?m = min(?d for route(?p, ?d))",
    "of those reached": ROADS + "derive v(?p, min(?d for route(?p, ?d))) if route(?p, _)",
    "longest": ROADS.replace("+ ?w", "- ?w") + "derive v(?p, ?m) if ?p in 0..5, ?m = max(?d for route(?p, ?d))",
    "one relation": f"""derive v(0, 0) if true
derive v(?p, ?m) if ?p in 1..5, ?m = min(?c + ?w for {BELOW}, not off(?s))""",
    "by a choice": f"derive v(?p, ?m) if ?p in 0..5, ?m = (0 if off(?p) else min(?c + ?w for {BELOW}))",
    "by or": f"derive v(?p, ?m) if ?p in 0..5, ?m = min(?d for ?p >= 0, (n(?p, ?d) or ({BELOW}, ?d = ?c + ?w)))",
    "widest": f"""derive route(?p, ?o) if n(?p, ?o)\nderive route(?p, min(?c, ?w)) if {BELOW}
derive v(?p, ?m) if ?p in 0..5, ?m = max(?d for route(?p, ?d))""",
    "within a radius": f"""derive route(?p, ?o) if n(?p, ?o)\nderive route(?p, ?c + abs(?w)) if {BELOW}, ?c < 4
derive v(?p, ?m) if ?p in 0..5, ?m = min(?d for route(?p, ?d))""",
    "all pairs": """derive route(?p, ?s, abs(?w)) if e(?p, ?s, ?w)
derive route(?p, ?t, ?a + ?b) if v(?p, ?s, ?a), v(?s, ?t, ?b), off(?s)
derive v(?p, ?s, ?m) if route(?p, ?s, _), ?m = min(?d for route(?p, ?s, ?d))""",
    "labels": f"""derive route(?p, f"n{{?p}}") if n(?p, _)\nderive route(?p, ?c) if {BELOW}
derive v(?p, ?m) if n(?p, _), ?m = max(?l for route(?p, ?l))""",
    "free passage": ROADS.replace("+ ?w", "+ abs(?w)")
    + """derive route(?p, ?d) if route(?q, ?d), off(?p), off(?q)
derive v(?p, ?m) if ?p in 0..5, ?m = min(?d for route(?p, ?d))""",
}
