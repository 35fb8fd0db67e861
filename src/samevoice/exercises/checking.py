"""Trying an answer on several inputs, beside the solution and the typical mistakes."""

import copy
import textwrap
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from samevoice.exercises.sources import Exercise, load_chapter, load_exercise

PASSED, FAILED, BLANK = "passed", "failed", "blank"


@dataclass
class Verdict:
    """True if the answer passed. As a cell's last value, it shows its message."""

    outcome: str
    message: str

    def __bool__(self) -> bool:
        return self.outcome == PASSED

    def __repr__(self) -> str:
        return "\n".join(textwrap.fill(line, 88) for line in self.message.splitlines())


def check(number: str, answer: object) -> Verdict:
    """Test your `answer` to an exercise. An error in it is reported, and never stops the sheet."""
    exercise, answer = load_exercise(number), _guarded(answer)
    got = _observe(exercise, answer)
    if all(value is ... or isinstance(value, NotImplementedError) for value in got.values()):
        return Verdict(BLANK, f"○ {number}: not answered yet.")
    expected = _observe_code(number, exercise.solution)
    if not (wrong := [case for case in expected if not _agree(got[case], expected[case])]):
        report = _evaluate(exercise, exercise.report, answer) if exercise.report else ""
        return Verdict(PASSED, f"✓ {number}: all {len(expected)} cases are right. {report}".strip())
    lines = [f"✗ {number}: {len(expected) - len(wrong)} of {len(expected)} cases are right."]
    lines.append(_explain(exercise, wrong[0], got[wrong[0]], expected[wrong[0]]))
    for says, code in exercise.wrong_answers().items():
        typical = _observe_code(number, code)
        if all(_agree(got[case], typical[case]) for case in wrong):
            return Verdict(FAILED, "\n".join([*lines, f"Likely mistake: {says}"]))
    return Verdict(FAILED, "\n".join([*lines, f"Hint: {exercise.hint}"]))


def define(number: str, code: str) -> Any:
    """The answer that one of the source's own pieces of `code` defines."""
    namespace = dict(chapter_namespace(number[:2]))
    exec(code, namespace)
    return namespace[load_exercise(number).name]


@cache
def chapter_namespace(chapter: str) -> dict[str, Any]:
    """The checks' own copy of a sheet's set-up, which a student's cells cannot change."""
    source, namespace = load_chapter(chapter), dict[str, Any]()
    exec(f"{source.setup}\n{source.helpers}", namespace)
    return namespace


@cache
def _observe_code(number: str, code: str) -> dict[str, Any]:
    return _observe(load_exercise(number), _guarded(define(number, code)))


def _observe(exercise: Exercise, answer: object) -> dict[str, Any]:
    cases = exercise.cases or {key: f"answer[{key!r}]" for key in exercise.prediction}
    return {case: _evaluate(exercise, expression, answer) for case, expression in cases.items()}


def _guarded(answer: Any) -> Any:
    """A function gets copies of its arguments, so that it cannot spoil the next case."""
    return (lambda *given: answer(*copy.deepcopy(given))) if callable(answer) else answer


def _evaluate(exercise: Exercise, expression: str, answer: object) -> Any:
    """The expression's value, or the error that it raised."""
    names = chapter_namespace(exercise.number[:2]) | {"answer": answer}
    try:
        with warnings.catch_warnings(action="ignore"):
            return eval(expression, names)
    except Exception as error:  # whatever the student's code raises
        return error


def _agree(got: Any, expected: Any) -> bool:
    if isinstance(expected, Exception):
        return type(got) is type(expected)
    if isinstance(expected, str):
        return isinstance(got, str) and got.strip().casefold() == expected.casefold()
    if expected is None or got is None:
        return got is expected
    try:
        if isinstance(expected, Mapping):
            return {*got} == {*expected} and all(_agree(got[k], expected[k]) for k in expected)
        if isinstance(expected, list | tuple):
            return all(_agree(*pair) for pair in zip(got, expected, strict=True))
        values = np.asarray(got, dtype=float)
        close = np.allclose(values, expected, rtol=1e-3, atol=1e-4, equal_nan=True)
        return values.shape == np.shape(expected) and close
    except (TypeError, ValueError, RuntimeError):
        return False


def _explain(exercise: Exercise, case: str, got: Any, expected: Any) -> str:
    if isinstance(got, Exception):
        return f"Case “{case}” raised {type(got).__name__}: {got}"
    if exercise.kind == "predict" or isinstance(expected, bool | np.bool_):
        return f"Not right yet: “{case}”."
    with np.printoptions(precision=3, threshold=8, edgeitems=2, legacy="1.25"):
        shown = [textwrap.shorten(repr(value), 160) for value in (got, expected)]
    return f"Case “{case}” gave {shown[0]}, and should give {shown[1]}."
