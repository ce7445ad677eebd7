import base64
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from digitgate import Model
from digitgate.biometrics.graph import filter_bank
from digitgate.biometrics.template import TemplateError
from digitgate.images import read_scan
from digitgate_sim.knuckles import draw_knuckle


def enrol(model, person, placements=(0,)):
    return model.enrol([model.encode(draw_knuckle(person, placement)) for placement in placements])


def test_a_knuckle_opens_for_its_own_template_alone(knuckle):
    templates = [enrol(knuckle, person) for person in range(12)]
    probes = [knuckle.encode(draw_knuckle(person, 1)) for person in range(12)]
    accepted = [[knuckle.verify(template, probe).accepted for template in templates] for probe in probes]
    assert np.array_equal(accepted, np.eye(12))


def test_a_finger_in_the_very_same_place_is_accepted(knuckle):
    dimmer = (draw_knuckle(3) * 0.55).astype(np.uint8)
    assert knuckle.verify(enrol(knuckle, 3), knuckle.encode(dimmer)).accepted


@pytest.mark.parametrize("shift", [(0, 36), (0, -36), (24, 0), (-24, 0), (18, 24)])
def test_a_finger_far_from_where_it_was_enrolled_is_accepted(knuckle, shift):
    moved = np.roll(draw_knuckle(4), shift, (0, 1))
    assert knuckle.verify(enrol(knuckle, 4), knuckle.encode(moved)).accepted


@pytest.mark.parametrize("size", [(165, 83), (221, 109), (320, 240), (640, 480), (3840, 1920)])
def test_any_size_of_crop_is_taken(knuckle, size):
    crop = cv2.resize(draw_knuckle(1, 1), size, interpolation=cv2.INTER_CUBIC)
    assert knuckle.verify(enrol(knuckle, 1), knuckle.encode(crop)).accepted


def test_an_upright_crop_is_turned(knuckle):
    assert knuckle.verify(enrol(knuckle, 1), knuckle.encode(np.rot90(draw_knuckle(1, 1), -1))).accepted


def test_a_template_grows_to_six_frames_and_no_further(knuckle):
    assert [len(enrol(knuckle, 0, range(frames))) for frames in (1, 3, 6, 11)] == [491, 1463, 2921, 2921]


def test_the_best_enrolled_frame_gives_the_score_alone_or_in_a_batch(knuckle):
    probe = knuckle.encode(draw_knuckle(2, 9))
    singly = [knuckle.verify(enrol(knuckle, 2, [placement]), probe).score for placement in range(5)]
    templates = [enrol(knuckle, 2, range(count)) for count in (5, 1, 3)] * 4
    assert knuckle.scores(templates, probe) == pytest.approx([max(singly), singly[0], max(singly[:3])] * 4, abs=1e-4)


def test_a_search_names_a_holder_and_refuses_a_stranger(knuckle):
    gallery = knuckle.gallery({f"p{person}": enrol(knuckle, person) for person in range(8)})
    found = gallery.identify(knuckle.encode(draw_knuckle(5, 2)))
    assert (found.name, found.accepted) == ("p5", True)
    assert not gallery.identify(knuckle.encode(draw_knuckle(99))).accepted


def test_a_template_of_the_wrong_length_is_damaged(knuckle):
    full, probe = enrol(knuckle, 0, range(6)), knuckle.encode(draw_knuckle(0))
    for damaged in (full[:-1], full + full[-486:], full[:5]):
        with pytest.raises(TemplateError):
            knuckle.verify(damaged, probe)


@pytest.mark.parametrize("filling", [b"\x00", b"\xff", b"\xaa"])
def test_a_blank_template_opens_for_nobody(knuckle, filling):
    blank = enrol(knuckle, 0)[:5] + filling * 486
    assert not any(knuckle.verify(blank, knuckle.encode(draw_knuckle(person))).accepted for person in range(8))


def test_an_issued_template_still_opens(knuckle):
    issued = base64.b64decode((Path(__file__).parent / "drawn-knuckle-7.template").read_text())
    assert knuckle.verify(issued, knuckle.encode(draw_knuckle(7, 1))).score > 3


def test_a_saved_model_reads_the_same_templates(knuckle):
    saved = Model.from_bytes(knuckle.to_bytes())
    assert saved.verify(enrol(knuckle, 0), saved.encode(draw_knuckle(0, 1))).accepted


def test_another_methods_encoder_is_refused(knuckle):
    with pytest.raises(ValueError, match="not for knuckles"):
        Model(replace(knuckle.parts, encoder=filter_bank((1, 8, 8), np.ones((1, 3, 3)))))


def test_real_knuckles_are_told_apart_on_another_visit(knuckle, reference):
    people = sorted((reference / "data/knuckles/right-index").glob("*/"))[:15]
    probes = [[knuckle.encode(read_scan(path)) for path in sorted(own.glob("*.jpg"))[:8]] for own in people]
    templates = [knuckle.enrol(own[:6]) for own in probes]
    accepted = [knuckle.scores(templates, own[7]) >= knuckle.threshold for own in probes]
    assert np.array_equal(accepted, np.eye(15))
