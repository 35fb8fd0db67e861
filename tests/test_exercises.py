import numpy as np
import pytest

from samevoice.errors import InputError
from samevoice.exercises import check
from samevoice.exercises.checking import BLANK, FAILED, chapter_namespace, define
from samevoice.exercises.sources import KINDS, chapter_numbers, load_chapter

CHAPTERS = [load_chapter(number) for number in chapter_numbers()]
EXERCISES = [exercise for chapter in CHAPTERS for exercise in chapter.exercises]
each_exercise = pytest.mark.parametrize("exercise", EXERCISES, ids=lambda one: one.number)


def verdict(exercise, code):
    return check(exercise.number, define(exercise.number, code))


@each_exercise
def test_the_solution_passes_and_the_start_fails(exercise):
    solved = verdict(exercise, exercise.solution)
    assert solved and "Error" not in solved.message, solved
    assert verdict(exercise, exercise.start).outcome == (
        FAILED if exercise.kind == "bug" else BLANK
    )


@each_exercise
def test_each_typical_mistake_fails_and_is_named(exercise):
    assert exercise.mistakes
    for says, code in exercise.wrong_answers().items():
        result = verdict(exercise, code)
        assert not result and says in result.message, result


@each_exercise
def test_the_solution_itself_meets_every_goal(exercise):
    """A check compares with the solution, so a solution that raised would pass its own check."""
    names = dict(chapter_namespace(exercise.number[:2]))
    if exercise.kind == "predict":
        exec(exercise.run, names)
        assert names["observed"] == exercise.prediction
        return
    names["answer"] = define(exercise.number, exercise.solution)
    values = {case: eval(expression, names) for case, expression in exercise.cases.items()}
    assert len(values) >= 2
    assert not [case for case, value in values.items() if value is False or value is np.False_]
    assert not exercise.report or isinstance(eval(exercise.report, names), str)


def test_every_chapter_goes_from_easy_to_hard():
    assert len(CHAPTERS) == 14 and len(EXERCISES) >= 40
    assert {exercise.kind for exercise in EXERCISES} == set(KINDS)
    for chapter in CHAPTERS:
        levels = [["easy", "medium", "hard"].index(one.level) for one in chapter.exercises]
        assert levels == sorted(levels) and set(levels) == {0, 1, 2} and len(chapter.questions) >= 3


@pytest.mark.parametrize(
    "answer",
    [None, 7, "cosine", lambda: 1, lambda a, b: "x", lambda a, b: [1, [2]], lambda a, b: 1 / 0],
)
def test_a_strange_answer_fails_without_raising(answer):
    assert check("01.1", answer).outcome == FAILED


def test_another_right_answer_passes_even_if_it_changes_its_input():
    def z_score(training, test):
        test -= training.mean(0)
        return (test / training.std(0)).tolist()

    assert check("02.2", z_score) and check("02.2", z_score)
    assert check(
        "11.2", {"same voice, one clip noisy": " Down", "different voices, both noisy": "UP"}
    )
    with pytest.raises(InputError, match="no exercise"):
        check("01.9", z_score)
