import contextlib

import numpy as np
import pytest

from digitgate import Retry
from digitgate_sim.knuckles import draw_knuckle, empty_rest
from tests.knuckle.wear import MILD, SEVERE, background, bands, blur, grain, noise, worn


@pytest.mark.parametrize("condition", MILD)
def test_a_holder_gets_in_through_mild_wear(knuckle, condition):
    for person in range(3):
        template = knuckle.enrol([knuckle.encode(draw_knuckle(person))])
        assert knuckle.verify(template, knuckle.encode(worn(draw_knuckle(person, 1), MILD[condition]))).accepted


@pytest.mark.parametrize("condition", MILD | SEVERE)
def test_what_all_frames_share_does_not_make_strangers_alike(knuckle, condition):
    probes = []
    for person in range(6):
        with contextlib.suppress(Retry):
            probes.append(knuckle.encode(worn(draw_knuckle(person), (MILD | SEVERE)[condition])))
    templates = [knuckle.enrol([probe]) for probe in probes]
    for place, probe in enumerate(probes):
        assert (np.delete(knuckle.scores(templates, probe), place) < knuckle.threshold).all()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda image: image[:1, :1], "no-hand"),
        (lambda image: image[:0], "no-hand"),
        (lambda image: empty_rest(), "no-hand"),
        (lambda image: image * 0 + 128, "no-hand"),
        (lambda image: image * 0 + np.linspace(100, 160, 220), "no-hand"),
        (lambda image: image * 0, "too-dark"),
        (lambda image: image / 25, "too-dark"),
        (lambda image: image * 2, "glare"),
        (lambda image: blur(image, 4), "blurred"),
        (lambda image: blur(image, 0.1, 14), "moved"),
        (lambda image: background(image, rows=12, level=40), "off-the-glass"),
        (lambda image: noise(image, 40), "no-detail"),
        (lambda image: 120 + 5 * grain(image.shape), "no-detail"),
        (lambda image: bands(image, 0.05, 45), "no-detail"),
        (lambda image: bands(image, 0.1, 45, 11), "no-detail"),
    ],
)
def test_a_frame_too_poor_to_judge_is_a_retry_with_its_reason(knuckle, change, reason):
    with pytest.raises(Retry) as retry:
        knuckle.encode(worn(draw_knuckle(0), change))
    assert retry.value.reason == reason
    assert "glass" not in str(retry.value)
