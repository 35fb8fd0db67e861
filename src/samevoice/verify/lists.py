"""Trial and score lists from other toolkits: VoxCeleb, Kaldi, VoicePrivacy and CSV."""

import csv
import re
from collections.abc import Callable, Container
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse
from scipy.sparse.csgraph import connected_components

from samevoice import tables
from samevoice.embeddings import load_embeddings
from samevoice.errors import InputError, name_some
from samevoice.files import PathLike
from samevoice.verify.bootstrap import lenient_eer_ci
from samevoice.verify.metrics import LABELS, eer, is_target, min_dcf
from samevoice.verify.trials import MAX_TRIALS, enrolments_for, score_trials

KEYS = ["enroll_speaker", "trial_utt"]

_MOST_BYTES = 40 * MAX_TRIALS


def read_trials(path: PathLike) -> pd.DataFrame:
    """A trial table from a CSV file, or from three columns with the label first or last."""
    layouts = _layouts(path, "label", lambda cell: cell.lower() in LABELS)
    distinct = [pd.Series(layout["label"].unique()).str.lower() for layout in layouts]
    if len(layouts) > 1 and all(labels.isin(LABELS).all() for labels in distinct):
        raise InputError(
            f"{path}: the first and the last column could both be the label; "
            "add the header enroll_speaker,trial_utt,label"
        )
    trials = layouts[int(np.argmax([labels.isin(LABELS).mean() for labels in distinct]))]
    trials["label"] = np.where(_yes_or_no(path, trials, "label"), "target", "nontarget")
    if "same_gender" in trials:
        trials["same_gender"] = _yes_or_no(path, trials, "same_gender")
    return _without_repeats(path, trials, "label")


def join_scores(trials: pd.DataFrame, path: PathLike) -> np.ndarray:
    """The score of each trial, found by its two ids. The file may hold extra scores."""
    # With numeric ids, the score could be first or last. The ids that the trials know decide.
    scores, *others = _layouts(path, "score", _is_number)
    if others:
        scores = max(
            scores, *others, key=lambda way: sum(way[k].isin(trials[k]).sum() for k in KEYS)
        )
    numbers = tables.read_numbers(scores["score"])
    _refuse_first(path, scores, numbers.isna(), "the score {score!r} is not a number")
    scores = _without_repeats(path, scores[KEYS].assign(score=numbers), "score")
    joined = trials[KEYS].merge(scores, how="left")["score"].to_numpy()
    if (missing := np.isnan(joined)).any():
        line, trial = next(trials[missing].iterrows())
        raise InputError(
            f"{path}: no score for {missing.sum()} trials. The first is {_ids(trial)}, "
            f"on line {line} of the trial list"
        )
    return joined


def score_embeddings(trials: pd.DataFrame, path: PathLike, utts: PathLike | None) -> np.ndarray:
    """Cosine scores from an embedding file. `utts` is the table that says which clips enrol."""
    emb = load_embeddings(path)
    roles = tables.read_table(utts, ["utt_id", "speaker", "role"]) if utts else None
    trials = with_known_ids(trials, {*emb, *(roles["speaker"] if roles is not None else [])})
    enrolment = enrolments_for(roles, trials)
    if roles is None and (absent := [u for u in enrolment["utt_id"] if u not in emb]):
        raise InputError(
            f"{path} has no embedding for {name_some(absent)}. If these are speakers, "
            "pass --utts with a table of utt_id, speaker and role"
        )
    return score_trials(trials, enrolment, emb)


def with_known_ids(trials: pd.DataFrame, known: Container[str]) -> pd.DataFrame:
    """Lists often name a clip with its extension. Drop it unless the full name is `known`."""

    def as_known(name: str) -> str:
        bare = name.replace("\\", "/").rpartition(".")[0]
        return bare if name not in known and bare in known else name

    renamed = {key: {name: as_known(name) for name in trials[key].unique()} for key in KEYS}
    return trials.assign(**{key: trials[key].map(renamed[key]) for key in KEYS})


def summarize(trials: pd.DataFrame, scores: np.ndarray, p_tar: float) -> dict:
    """What ``samevoice score`` prints."""
    target = is_target(trials["label"])
    cost = min_dcf(scores, target, p_tar)
    percent, low, high = lenient_eer_ci(scores, target, speaker_groups(trials))
    return {
        "eer": percent,
        "ci_low": low,
        "ci_high": high,
        "min_dcf": cost,
        "p_tar": p_tar,
        "threshold": eer(scores, target)[1],
        "n_target": int(target.sum()),
        "n_nontarget": int((~target).sum()),
    }


def speaker_groups(trials: pd.DataFrame) -> np.ndarray:
    """A number for each trial's enrolled speaker. Ids that target trials link are one speaker."""
    (enrolled, enrolled_ids), (tested, tested_ids) = (
        pd.factorize(trials[key], sort=True) for key in KEYS
    )
    target, size = is_target(trials["label"]), len(enrolled_ids) + len(tested_ids)
    links = (enrolled[target], len(enrolled_ids) + tested[target])
    graph = scipy.sparse.coo_array((np.ones(target.sum()), links), shape=(size, size))
    return connected_components(graph, directed=False)[1][enrolled]


def _layouts(path: PathLike, value: str, is_value: Callable[[str], bool]) -> list[pd.DataFrame]:
    """Every way to read the file as two ids and a `value`."""
    if Path(path).is_file() and Path(path).stat().st_size > _MOST_BYTES:
        raise InputError(f"{path}: over the limit of {_MOST_BYTES / 1e9:g} GB for a list")
    text = tables.read_text(path)
    if (lines := text.count("\n")) > MAX_TRIALS + 50:
        raise InputError(f"{path}: {lines:,} lines is over the limit of {MAX_TRIALS:,} trials")
    if tables.find_header(text, [*KEYS, value]):
        return [tables.read_table(path, [*KEYS, value])]
    for number, line in enumerate(tables.first_lines(text), start=1):
        for separator, cells in _three_cells(line):
            orders = [[value, *KEYS]] * is_value(cells[0]) + [[*KEYS, value]] * is_value(cells[2])
            if orders:
                _refuse_skipped_trial(path, tables.first_lines(text)[: number - 1], text, value)
                table = tables.read_cells(path, text, separator, first_line=number, width=3)
                layouts = [table.set_axis(order, axis=1) for order in orders]
                tables.require_filled(path, layouts[0])
                return layouts
    raise InputError(
        f"{path}: expected three columns with the {value} first or last, "
        f"or the header {','.join(KEYS)},{value}"
    )


def _three_cells(line: str) -> list[tuple[str, list[str]]]:
    splits = {
        separator: [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]
        for separator in ";\t,|"
    }
    filled = {key: [cell for cell in cells if cell] for key, cells in splits.items()}
    filled = {key: cells for key, cells in filled.items() if len(cells) == 3}
    if len(line.split()) == 3 and not any(" " in cell for cell in filled.get("\t", [])):
        filled.pop("\t", None)
        filled.setdefault(r"\s+", line.split())
    return list(filled.items())


def _refuse_skipped_trial(path: PathLike, above: list[str], text: str, value: str) -> None:
    """A line above the first good one may be a title or a header, but not a spoiled trial.

    We know a trial by an id that the rest of the list uses too.
    """
    later = (
        set(re.split(r"[\s,;|\"]+", text[len("\n".join(above)) :][:2_000_000])) if above else set()
    )
    for number, line in enumerate(above, start=1):
        for _, cells in _three_cells(line):
            if any(cell in later and cell.lower() not in LABELS for cell in cells):
                raise InputError(f"{path}, line {number}: found no {value} in {line.strip()!r}")


def _is_number(cell: str) -> bool:
    return bool(tables.read_numbers(pd.Series([cell], dtype=object)).notna().all())


def _yes_or_no(path: PathLike, trials: pd.DataFrame, column: str) -> np.ndarray:
    unknown = [text for text in trials[column].unique() if text.lower() not in LABELS]
    _refuse_first(path, trials, trials[column].isin(unknown), f"unknown {column} {{{column}!r}}")
    return is_target(trials[column])


def _without_repeats(path: PathLike, table: pd.DataFrame, value: str) -> pd.DataFrame:
    if not table.duplicated(KEYS).any():
        return table
    table = table.drop_duplicates([*KEYS, value])
    _refuse_first(path, table, table.duplicated(KEYS), f"a second, different {value}")
    return table


def _refuse_first(path: PathLike, table: pd.DataFrame, bad: pd.Series, problem: str) -> None:
    if bad.any():
        row = table.loc[bad.idxmax()]
        raise InputError(f"{path}, line {bad.idxmax()}: {problem.format_map(row)} for {_ids(row)}")


def _ids(row: pd.Series) -> str:
    return f"{row['enroll_speaker']!r} against {row['trial_utt']!r}"
