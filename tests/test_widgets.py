import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

from samevoice import plots, verify, widgets
from samevoice.errors import InputError

MARKUP = "</script><img src=x onerror=alert(1)>"


def random_trials(count, scale=1.0):
    rng = np.random.default_rng(0)
    labels = rng.random(count) < 0.2
    return scale * rng.normal(3 * labels), labels


def test_a_million_scores_stay_small_and_exact():
    trials = random_trials(1_000_000, scale=400)
    explorer = widgets.ThresholdExplorer(*trials)
    assert len(explorer.to_html()) < 100_000
    curve = explorer.curves["scores"]
    far, frr = verify.error_rates(*trials, curve["thresholds"])
    np.testing.assert_allclose(curve["false_accepts"], far * curve["n_nontarget"])
    np.testing.assert_allclose(curve["false_rejects"], frr * curve["n_target"])
    for p_tar in (0.0007, 0.05, 0.37):
        cost = (p_tar * frr + (1 - p_tar) * far) / p_tar
        assert cost.min() == pytest.approx(verify.min_dcf(*trials, p_tar))


def test_a_threshold_set_from_python_becomes_a_step():
    explorer = widgets.ThresholdExplorer(*random_trials(500))
    explorer.threshold = 1.23456
    assert 1.23456 in explorer.curves["scores"]["thresholds"]


def test_equal_scores_can_be_drawn_and_infinite_ones_cannot():
    assert widgets.ThresholdExplorer([3, 3], [0, 1]).curves["scores"]["eer"] == 50
    with pytest.raises(InputError, match="infinite"):
        widgets.ThresholdExplorer([0, np.inf], [0, 1])


def test_one_bundle_serves_jupyter_and_the_site():
    data, _ = widgets.ThresholdExplorer(*random_trials(50))._repr_mimebundle_()
    assert {"application/vnd.jupyter.widget-view+json", "text/html"} <= set(data)


def test_names_stay_text(clips, waves):
    scores, labels = random_trials(50)
    for html in (
        widgets.ThresholdExplorer({MARKUP: scores}, labels).to_html(),
        widgets.SimilarityMap(clips[:2].assign(speaker=MARKUP), np.eye(2), waves[:2]).to_html(),
        plots.play({MARKUP: waves[0]}).data,
    ):
        assert "<img" not in html


def test_the_gif_moves(tmp_path):
    widgets.ThresholdExplorer(*random_trials(500)).save_gif(tmp_path / "sweep.gif", frames=4)
    with Image.open(tmp_path / "sweep.gif") as gif:
        assert gif.n_frames == 5


def test_a_figure_leaves_the_users_style_alone(speech):
    before = plt.rcParams["figure.dpi"]
    plots.show_clip(speech, "$5 or $6")
    assert plt.gcf().axes[1].get_xlabel() == "Time (s)" and plt.rcParams["figure.dpi"] == before
    plt.close()
