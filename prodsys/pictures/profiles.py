"""The picture of a profile."""

from __future__ import annotations

from collections.abc import Iterator

from prodsys.pictures.markup import Content, clipped, left_out, note, table, tag
from prodsys.pictures.page import Picture, Section
from prodsys.report import profiles
from prodsys.rules.explain.profiles import Profile

_MOST_STATEMENTS = 300


class ProfilePicture(Picture):
    def __init__(self, profile: Profile) -> None:
        super().__init__("profile", "What each rule and derive has cost, dearest first.")
        self._profile = profile

    def sections(self) -> Iterator[Section]:
        yield profile_section(self._profile)


def profile_section(profile: Profile) -> Section:
    listed = profile.statements[:_MOST_STATEMENTS]
    rows = [*(profiles.statement_row(each, profile) for each in listed), profiles.rest_row(profile)]
    content: list[Content] = [
        table(profiles.HEADINGS, [list(map(clipped, row)) for row in rows], 2),
        left_out(len(listed), len(profile.statements), "statements"),
    ]
    for statement in profiles.dearest(profile):
        conditions = [
            [["\u2003" * each.depth, tag("code", clipped(each.text))], f"{each.rows_in:,}", f"{each.rows_out:,}"]
            for each in statement.conditions
        ]
        content += note(profiles.verdict(statement)), table(profiles.CONDITION_HEADINGS, conditions, 1)
    return Section("Profile", content)
