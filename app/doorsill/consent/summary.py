"""A call's analysis in the form that a front end shows."""

import os
from itertools import filterfalse

from doorsill.consent.analysis import CallAnalysis
from doorsill.consent.commands.in_call import LocatedPart
from doorsill.consent.windows_paths import share_of
from doorsill.core.messages.rules import CallSummary


def summary_of(analysis: CallAnalysis) -> CallSummary:
    recipients = (target.value for target in analysis.targets if target.kind == "recipient")
    return CallSummary(
        effect=analysis.effect,
        commands=tuple(line.text for line in analysis.commands),
        runs_project_code=any(map(_runs_project_code, analysis.parts)),
        queries=tuple(query.text for query in analysis.queries),
        sql_writes=tuple(dict.fromkeys(analysis.sql_writes)),
        recipients=tuple(dict.fromkeys(recipients)),
    )


def _runs_project_code(item: LocatedPart) -> bool:
    """A test runner or a build does, and so does an interpreter that is given a file."""
    places = (place for use in item.paths for place in use.real)
    files = filter(os.path.isfile, filterfalse(share_of, places))
    return item.part.runs_project_code or (item.part.hazard == "runs_anything" and any(files))
