"""Interactive figures that work in JupyterLab and in a static page alike."""

from samevoice.widgets.attacks import AttackExplorer
from samevoice.widgets.conditions import ConditionExplorer
from samevoice.widgets.listening import ListeningTest
from samevoice.widgets.network import AttentionViewer, MarginExplorer
from samevoice.widgets.poles import McAdamsExplorer
from samevoice.widgets.quiz import Quiz
from samevoice.widgets.recorder import Recorder
from samevoice.widgets.similarity import SimilarityMap
from samevoice.widgets.threshold import ThresholdExplorer
from samevoice.widgets.timeline import DiarizationExplorer

__all__ = [
    "AttackExplorer",
    "AttentionViewer",
    "ConditionExplorer",
    "DiarizationExplorer",
    "ListeningTest",
    "MarginExplorer",
    "McAdamsExplorer",
    "Quiz",
    "Recorder",
    "SimilarityMap",
    "ThresholdExplorer",
]
