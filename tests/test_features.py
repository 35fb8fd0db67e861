import librosa
import numpy as np
import pytest
import torch
from scipy.signal import sawtooth
from speechbrain.lobes.features import Fbank

from samevoice import features
from samevoice.errors import InputError


def test_logmel_is_speechbrains(speech):
    theirs = Fbank(n_mels=80)(torch.from_numpy(speech)[None])[0]
    np.testing.assert_allclose(features.logmel(speech), theirs, atol=0.02)


def test_mfcc_is_librosas_transform_of_our_logmel(speech):
    theirs = librosa.feature.mfcc(S=features.logmel(speech).T).T
    np.testing.assert_allclose(features.mfcc(speech), theirs, atol=1e-2)


@pytest.mark.parametrize("samples", [0, 100, 16_000, 16_159, 480_000, 480_300, 500_000])
def test_all_features_have_the_same_frames(samples):
    wave = np.zeros(samples)
    frames = samples // 160 + 1
    assert features.logmel(wave).shape == (frames, 80)
    assert features.f0_track(wave).shape == (frames,)
    assert np.isfinite(features.mfcc(wave)).all()


@pytest.mark.parametrize("hertz", [80, 140, 260, 400])
def test_pitch_of_a_buzz(hertz):
    buzz = 0.2 * sawtooth(2 * np.pi * hertz * np.arange(16_000) / 16_000)
    assert features.median_f0(buzz) == pytest.approx(hertz, rel=0.02)


def test_no_pitch_and_stereo_are_errors():
    with pytest.raises(InputError, match="no voiced frames"):
        features.median_f0(np.zeros(16_000))
    with pytest.raises(InputError, match="one axis"):
        features.logmel(np.zeros((16_000, 2)))
