"""Compares a run of a random program with what the program means."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from .evaluate import Event, Outcome
from .statements import MESSAGE_PATTERN
from .tools import Run


def _counts(what: str, expected: Iterable[Any], actual: Iterable[Any]) -> Iterator[str]:
    wanted, found = Counter(expected), Counter(actual)
    if wanted != found:
        yield f"{what}: missing {dict(wanted - found)}, unexpected {dict(found - wanted)}"


def _event(record: dict[str, Any]) -> Event:
    ours = re.fullmatch(MESSAGE_PATTERN, record["message"])
    lines = tuple(frame["line"] for frame in record["frames"])
    return Event(record["invocation"][0], ours and ours[0], lines)


def _report_differences(outcome: Outcome, report: dict[str, Any]) -> Iterator[str]:
    chains = [_event(abort).lines for abort in report["aborts"] for _ in range(abort["count"])]
    yield from _counts("aborts by call chain", (abort.lines for abort in outcome.aborts), chains)
    for event in map(_event, report["aborts"]):
        if event not in outcome.aborts:
            yield f"a report of an abort that does not happen: {event}"

    def in_order(prints: Iterable[Event]) -> list[tuple[int, str | None, int]]:
        rows = [(event.invocation, event.message, event.lines[0]) for event in prints]
        return sorted(rows, key=lambda row: row[0])

    expected, actual = in_order(outcome.prints), in_order(map(_event, report["prints"]))
    if expected != actual:
        yield from list(_counts("prints", expected, actual)) or ["prints are out of order"]


def differences(outcome: Outcome, run: Run, strategy: str) -> Iterator[str]:
    wrong = [i for i, word in enumerate(outcome.dst) if run.dst[i] != word]
    if wrong:
        first = wrong[0]
        yield f"dst[{first}] is {run.dst[first]}, not {outcome.dst[first]}; {len(wrong)} words differ"
    if strategy == "report":
        if run.word0 != len(outcome.aborts):
            yield f"word 0 of the report is {run.word0}, not {len(outcome.aborts)}"
        if run.report:
            yield from _report_differences(outcome, run.report)
    if strategy == "printf":
        messages = (event.message for event in outcome.aborts + outcome.prints if event.message)
        yield from _counts("printed messages", messages, re.findall(MESSAGE_PATTERN, run.output))
        if (printed := run.output.count("error:")) != len(outcome.aborts):
            yield f"{printed} aborts were printed, not {len(outcome.aborts)}"
