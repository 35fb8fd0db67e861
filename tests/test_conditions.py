import numpy as np
import pytest

from samevoice.conditions import SEVERITIES, degrade
from samevoice.errors import InputError


@pytest.mark.parametrize("severity", SEVERITIES["noise"])
def test_noise_has_the_stated_level(speech, severity):
    added = degrade(speech, "noise", severity) - speech
    assert 20 * np.log10(speech.std() / added.std()) == pytest.approx(
        float(severity[:-3]), abs=0.01
    )


@pytest.mark.parametrize("severity", SEVERITIES["telephone"])
def test_a_telephone_keeps_only_its_band(speech, severity):
    power = np.abs(np.fft.rfft(heard := degrade(speech, "telephone", severity))) ** 2
    assert power[np.fft.rfftfreq(len(heard), 1 / 16_000) > 4100].sum() < 1e-5 * power.sum()
    assert abs(len(heard) - len(speech)) <= 2


def test_a_short_clip_is_speech_and_a_room_keeps_the_length(speech):
    padded = np.r_[np.zeros(32_000), speech]
    short = degrade(padded, "length", "0.5 s")
    assert len(short) == 8000 and short.std() > speech.std()
    assert len(degrade(speech, "reverberation", "1.0 s")) == len(speech)
    with pytest.raises(InputError, match="choose from"):
        degrade(speech, "noise", "loud")
