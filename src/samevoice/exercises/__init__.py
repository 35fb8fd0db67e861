"""The book's exercises: ``check("04.2", my_eer)`` tests an answer and names the likely mistake."""

from samevoice.exercises.checking import Verdict, check

__all__ = ["Verdict", "check"]
