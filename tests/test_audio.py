import av
import numpy as np
import pytest
import soundfile
import soxr

from samevoice import audio
from samevoice.encoders import OFFLINE
from samevoice.errors import InputError


def write_with_av(path, wave, container, codec):
    with av.open(path, "w", format=container) as output:
        stream = output.add_stream(codec, rate=48_000, layout="mono", bit_rate=96_000)
        frame = av.AudioFrame.from_ndarray(soxr.resample(wave, 16_000, 48_000)[None], "flt", "mono")
        frame.sample_rate = 48_000
        for packet in [*stream.encode(frame), *stream.encode(None)]:
            output.mux(packet)


def test_16_bit_audio_is_read_exactly(clips):
    wave = audio.load(clips["path"][0])
    assert wave.dtype == np.float32
    np.testing.assert_array_equal(wave, soundfile.read(clips["path"][0], dtype="float32")[0])


@pytest.mark.parametrize(
    ("name", "rate", "options"),
    [
        ("a.wav", 44_100, {"subtype": "PCM_24"}),
        ("a.wav", 96_000, {"subtype": "FLOAT"}),
        ("a.sph", 16_000, {"format": "NIST"}),
        ("A.MP3", 44_100, {}),
        ("a.ogg", 22_050, {}),
        ("really flac សំឡេង.wav", 48_000, {"format": "FLAC"}),
    ],
)
@pytest.mark.parametrize("dead_channel", [False, True])
def test_any_format_rate_and_channels(tmp_path, speech, name, rate, options, dead_channel):
    wave = soxr.resample(speech, 16_000, rate)
    soundfile.write(
        tmp_path / name, np.c_[0 * wave, wave] if dead_channel else wave, rate, **options
    )
    loaded = audio.load(tmp_path / name)
    assert abs(len(loaded) - len(speech)) < 800
    assert np.corrcoef(loaded[:40_000], speech[:40_000])[0, 1] > 0.98


@pytest.mark.parametrize(("container", "codec"), [("ipod", "aac"), ("webm", "libopus")])
def test_phone_and_browser_recordings_keep_the_voice(tmp_path, speech, encoders, container, codec):
    write_with_av(tmp_path / "clip", speech, container, codec)
    for name in OFFLINE:
        first, second = encoders(name).embed([speech, audio.load(tmp_path / "clip")])
        assert first @ second > 0.95


@pytest.mark.parametrize("content", [b"", b"hello, world\n" * 99, bytes(range(256)) * 40])
def test_what_is_not_audio_is_refused_by_name(tmp_path, content):
    (tmp_path / "notes.wav").write_bytes(content)
    with pytest.raises(InputError, match=r"notes\.wav"):
        audio.load(tmp_path / "notes.wav")


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "sph"])
def test_a_truncated_file_is_refused(tmp_path, speech, suffix):
    path = tmp_path / f"cut.{suffix}"
    soundfile.write(path, speech, 16_000, format="NIST" if suffix == "sph" else None)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=r"cut\..*(damaged|cut short)"):
        audio.load(path)


def test_a_playlist_cannot_pull_in_other_files(tmp_path, speech, monkeypatch):
    monkeypatch.chdir(tmp_path)
    audio.save("private.wav", speech)
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(InputError):
        audio.load("list.wav")


def test_missing_and_overlong_files(tmp_path, clips, monkeypatch):
    with pytest.raises(InputError, match="No such file"):
        audio.load(tmp_path / "absent.wav")
    monkeypatch.setattr(audio, "MAX_SECONDS", 1)
    with pytest.raises(InputError, match="longer than the limit"):
        audio.load(clips["path"][0])


def test_faint_speech_is_not_silence_but_dither_is(speech):
    dither = np.random.default_rng(0).integers(-1, 2, 16_000) / 32768
    assert audio.is_silent(dither) and audio.is_silent(np.full(16_000, 0.2))
    assert not audio.is_silent(speech * 1e-5)


@pytest.mark.parametrize("seconds", [5.01, 9.99, 23])
def test_splitting_loses_nothing(waves, seconds):
    wave = np.concatenate(waves)[: int(seconds * 16_000)]
    pieces = audio.split_at_pauses(wave, 5)
    np.testing.assert_array_equal(np.concatenate(pieces), wave)
    assert all(16_000 < len(piece) <= 80_000 for piece in pieces)


def test_a_failed_save_keeps_the_old_file(tmp_path, speech):
    audio.save(tmp_path / "a.flac", speech)
    with pytest.raises(InputError, match="NaN"):
        audio.save(tmp_path / "a.flac", speech * np.nan)
    np.testing.assert_array_equal(audio.load(tmp_path / "a.flac"), speech)
    assert [path.name for path in tmp_path.iterdir()] == ["a.flac"]


def test_a_tag_that_is_not_utf8_is_no_obstacle(tmp_path, speech):
    with soundfile.SoundFile(tmp_path / "tagged.wav", "w", 16_000, 1) as file:
        file.title = "cafX"
        file.write(speech)
    tagged = (tmp_path / "tagged.wav").read_bytes().replace(b"cafX", "café".encode("latin-1"))
    (tmp_path / "tagged.wav").write_bytes(tagged)
    np.testing.assert_allclose(audio.load(tmp_path / "tagged.wav"), speech, atol=1e-4)
