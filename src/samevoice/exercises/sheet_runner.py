"""Runs one sheet's cells for `grading`, and logs each mark as soon as it is known."""

import json
import sys
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell

from samevoice import exercises
from samevoice.exercises.checking import check
from samevoice.exercises.sources import load_chapter


def run(chapter: str, cells: list[str], log: Path) -> None:
    """We check the answers ourselves, so editing or deleting a `check` cell changes no mark."""

    def note(name: str, value: object) -> None:
        with log.open("a", encoding="utf-8") as file:
            print(json.dumps({name: value}), file=file)

    def mark(*, again: bool) -> None:
        for exercise in load_chapter(chapter).exercises:
            answer = shell.user_ns.get(exercise.name)
            last, passed = seen.get(exercise.number, (None, False))
            if answer is not last or (again and answer is not None and not passed):
                verdict = check(exercise.number, answer)
                seen[exercise.number] = answer, bool(verdict)
                note(exercise.number, verdict.outcome)

    exercises.check = lambda *_: None  # type: ignore[assignment]  # it would do the work twice
    shell, seen, errors = InteractiveShell.instance(), dict[str, tuple](), []
    for number, cell in enumerate(cells, start=1):
        note("cell", number)
        result = shell.run_cell(cell)
        if error := result.error_before_exec or result.error_in_exec:
            errors.append(f"{type(error).__name__} in code cell {number}")
        mark(again=False)
    mark(again=True)  # an answer may lean on a helper from a later cell
    note("error", "; ".join(errors[:3]))
    note("done", True)


if __name__ == "__main__":
    run(**json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")), log=Path(sys.argv[2]))
