"""Reading ``chapters/NN_name.toml``, the one source of a chapter's exercises and questions."""

import ast
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from samevoice.errors import InputError

SOURCES = Path(__file__).parent / "chapters"
KINDS = {"implement": "Implement", "predict": "Predict, then run", "bug": "Find the bug"}


@dataclass
class Exercise:
    """`cases` maps a description to an expression in ``answer``. The solution sets what is right.

    A mistake is ``[old, new, message]``: a change to the solution, and what to tell a student.
    """

    number: str
    name: str  # what the student defines
    title: str
    kind: str
    level: str
    task: str
    hint: str
    solution: str
    why: str
    mistakes: list[list[str]]
    cases: dict[str, str] = field(default_factory=dict)  # a prediction's cases are its keys
    run: str = ""  # for a prediction: code that finds the truth, as ``observed``
    report: str = ""  # an expression whose text is shown after a pass

    def wrong_answers(self) -> dict[str, str]:
        """Each mistake's code, by its message."""
        return {says: self.solution.replace(old, new) for old, new, says in self.mistakes}

    @property
    def start(self) -> str:
        """What the student is given: the first mistake, or the solution with its answer blank."""
        if self.kind == "bug":
            return next(iter(self.wrong_answers().values()))
        if self.kind == "predict":
            blanks = "".join(f'    "{key}": ...,\n' for key in self.prediction)
            return f"{self.name} = {{\n{blanks}}}\n"
        function = ast.parse(self.solution).body[-1]
        assert isinstance(function, ast.FunctionDef)
        kept = self.solution.splitlines()[function.lineno - 1 : function.body[0].end_lineno]
        return "\n".join([*kept, "    raise NotImplementedError\n"])

    @property
    def prediction(self) -> dict:
        return ast.literal_eval(self.solution.partition("=")[2].strip())


@dataclass
class Chapter:
    """`setup` is the sheet's first cell. `helpers` is more code, which only the checks see."""

    stem: str
    title: str
    setup: str
    exercises: list[Exercise]
    questions: list[dict]  # ``ask``, then ``right`` and each of ``wrong`` as [answer, reason]
    helpers: str = ""


def chapter_numbers() -> list[str]:
    return sorted(file.name[:2] for file in SOURCES.glob("*.toml"))


@cache
def load_chapter(number: str) -> Chapter:
    """A chapter by its two digits, such as ``"04"``."""
    if number not in chapter_numbers():
        raise InputError(f"no chapter {number!r}; choose from {', '.join(chapter_numbers())}")
    (file,) = SOURCES.glob(f"{number}_*.toml")
    source = tomllib.loads(file.read_text(encoding="utf-8"))
    listed = enumerate(source.pop("exercises"), start=1)
    exercises = [Exercise(f"{number}.{place}", **fields) for place, fields in listed]
    return Chapter(file.stem, exercises=exercises, **source)


def load_exercise(number: str) -> Exercise:
    """An exercise by its number, such as ``"04.2"``."""
    for exercise in load_chapter(str(number).partition(".")[0]).exercises:
        if exercise.number == number:
            return exercise
    raise InputError(f"no exercise {number!r}")
