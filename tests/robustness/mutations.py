"""Damages good files in the ways that slips, editors and broken transfers do."""

import re

_TOKEN = re.compile(r"\?\w+|\w+|\s+|.", re.S)
ODDITIES = [
    *"()[]{},:;\"'\\#?_-+*/%=<>.|&!@\n\t\r\0 ",
    *("\ufeff", "\u00a0", "\u2028", "\x85", "\x0c", "\udcff", "é", "İ", "ß", "٣", "²", "😀", "\\u0000", "\\ud800"),
    *("0", "-1", "1e308", "1e999", "0.0", "9" * 30, "9" * 5000, "nan", "inf", "none", "true", '""', "\n\n", "\n  "),
]


def mutated(rng, text, words=()):
    """The text with a few tokens or lines dropped, repeated, swapped or replaced, as bytes."""
    tokens = _TOKEN.findall(text)
    for _ in range(rng.choice([1, 1, 1, 2, 2, 3, 6])):
        at, other = rng.randrange(len(tokens)), rng.randrange(len(tokens))
        match rng.randrange(10):
            case 0:
                tokens[at] = ""
            case 1:
                tokens[at], tokens[other] = tokens[other], tokens[at]
            case 2:
                tokens[at] = rng.choice(ODDITIES)
            case 3:
                tokens.insert(at, rng.choice([*ODDITIES, *words, *words]))
            case 4:
                tokens[at:at] = tokens[other : other + rng.randint(1, 12)] * rng.choice([1, 1, 2, 70])
            case 5:
                tokens[at : at + rng.choice([2, 5, len(tokens)])] = [""]
            case 6:
                lines = "".join(tokens).split("\n")
                lines.insert(rng.randrange(len(lines)), lines[rng.randrange(len(lines))])
                tokens = _TOKEN.findall("\n".join(lines)) or [""]
            case _:  # a word for a word, which gets past the grammar to the checks and the engines
                places = [place for place, token in enumerate(tokens) if re.fullmatch(r"\??\w+", token)] or [at]
                tokens[rng.choice(places)] = rng.choice([tokens[rng.choice(places)], rng.choice(words or ODDITIES)])
    return "".join(tokens).encode(errors="surrogateescape")
