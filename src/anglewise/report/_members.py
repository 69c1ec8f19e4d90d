"""An ensemble's members, in words."""

from collections.abc import Sequence

from .._text import counted
from ..diagnostics import MemberSummary
from ._document import Chart, Table


def first_member_note(members: Sequence[MemberSummary], figures: str) -> str:
    """A sentence that names the member behind some figures; nothing if there is no ensemble."""
    if not members:
        return ""
    first = members[0]
    return (
        f"{figures} come from the ensemble's member 1: rank {first.rank}, on "
        f"{first.view}, with a weight of {first.weight:.0%}."
    )


def members_parts(members: Sequence[MemberSummary]) -> list[str | Table | Chart]:
    voters = sum(member.weight > 0 for member in members)
    header = ["Member", "View", "Through", "Whitening", "Rank", "Weight"]
    rows = [
        [
            str(number),
            member.view,
            "the means" if member.center else "the origin",
            whitening_in_words(member.shrinkage, member.standardize),
            member.rank,
            f"{member.weight:.0%}",
        ]
        for number, member in enumerate(members, 1)
    ]
    return [
        f"The ensemble averages {counted(voters, 'model')}. Angles and residuals come from "
        "member 1 alone, whatever its weight.",
        Table(header, rows, 4),
    ]


def whitening_in_words(shrinkage: float | None, standardize: bool) -> str:
    if shrinkage is None:
        return "none"
    return f"shrinkage {shrinkage:g}" + ", features standardised" * standardize
