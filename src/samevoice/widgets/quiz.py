"""A chapter's concept questions."""

import random

import traitlets

from samevoice.exercises.sources import load_chapter
from samevoice.widgets.base import Widget, module


class Quiz(Widget):
    """The questions of a `chapter`, such as ``"04"``. Every answer gets its reason at once."""

    _esm = module("quiz.js")

    questions: traitlets.List = traitlets.List().tag(sync=True)

    def __init__(self, chapter: str) -> None:
        questions = []
        for question in load_chapter(chapter).questions:
            options = [
                (*question["right"], True),
                *((*wrong, False) for wrong in question["wrong"]),
            ]
            random.Random(question["ask"]).shuffle(options)
            questions.append({"ask": question["ask"], "options": options})
        super().__init__(questions=questions)
