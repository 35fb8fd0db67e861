"""A chapter's exercises as a student sheet, as the teacher's solutions, and as part of the book."""

from samevoice.exercises.sources import KINDS, Chapter, Exercise

Cell = tuple[str, str]  # "markdown" or "code", and the text


def sheet_cells(chapter: Chapter, *, solved: bool) -> list[Cell]:
    """The sheet runs from top to bottom whether or not it is filled in."""
    number = chapter.stem[:2]
    advice = (
        "Run the set-up cell first. Write each answer in the cell under its task, keep the name "
        "that it has there, and run the `check` cell. It tries your answer on several inputs."
    )
    cells = [
        (
            "markdown",
            f"# {'Solutions' if solved else 'Exercises'} {number} · {chapter.title}\n\n{advice}",
        ),
        ("code", chapter.setup),
    ]
    for exercise in chapter.exercises:
        cells += [
            ("markdown", f"## {_heading(exercise)}\n\n{_folded('Hint', exercise.hint)}"),
            ("code", exercise.solution if solved else exercise.start),
        ]
        if exercise.run:
            cells += [
                ("markdown", "Write your prediction before you run this."),
                ("code", exercise.run),
            ]
        cells.append(("code", f'check("{exercise.number}", {exercise.name})'))
        if solved:
            cells.append(("markdown", _notes(exercise)))
    return [(kind, text.strip()) for kind, text in cells]


def book_section(chapter: Chapter) -> str:
    """Markdown for the end of a chapter, with each hint and solution folded."""
    parts = [
        "## Exercises",
        f'Do these in <a href="exercises/{chapter.stem}.ipynb">the exercise sheet</a>, '
        "which checks your answers.",
        _folded("The sheet's set-up", _code(chapter.setup)),
    ]
    for exercise in chapter.exercises:
        parts += [f"### {_heading(exercise)}", _code(exercise.start)]
        if exercise.run:
            parts.append(_folded("Then run", _code(exercise.run)))
        solution = f"{_code(exercise.solution)}\n\n{exercise.why.strip()}"
        parts += [_folded("Hint", exercise.hint), _folded("Solution", solution)]
    return "\n\n".join(parts)


def _heading(exercise: Exercise) -> str:
    return (
        f"{exercise.number} · {exercise.title}\n\n"
        f"*{KINDS[exercise.kind]} · {exercise.level}*\n\n{exercise.task.strip()}"
    )


def _notes(exercise: Exercise) -> str:
    mistakes = "".join(f"\n- {says}" for says in exercise.wrong_answers())
    return f"{exercise.why.strip()}\n\nWhat `check` says about typical mistakes:\n{mistakes}"


def _code(text: str) -> str:
    return f"```python\n{text.strip()}\n```"


def _folded(summary: str, text: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{text.strip()}\n\n</details>"
