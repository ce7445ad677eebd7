import json
import stat

import pytest

from digitgate import Model
from digitgate.audit import Query
from digitgate.biometrics.manifest import Evidence
from digitgate.update import Activation
from digitgate_admin.site import Door, Person, Site
from digitgate_admin.site.scans import collections_of
from digitgate_lab.folder import read_folder
from tests.system.hands import hand
from tests.technician.people import enrol

ENOUGH = Evidence(pairs=40_000, errors=0, people=284, bound=7.5e-5, extrapolated=False)
TOO_FEW = Evidence(pairs=190, errors=0, people=20, bound=0.016, extrapolated=True)


@pytest.fixture
def model_file(tmp_path):
    def write(name, evidence=ENOUGH, own_pipeline=True, **changes):
        model, path = Model.load(), tmp_path / f"{len(list(tmp_path.glob('*.model')))}.model"
        geometry = {**model.manifest.geometry, "variant": name} if own_pipeline else model.manifest.geometry
        model.with_manifest(name=name, evidence=evidence, geometry=geometry, **changes).save(path)
        return path

    return write


@pytest.fixture
def put_to_use(run, model_file):
    def put_to_use(name, **options):
        path = model_file(name, **options)
        for step in (f"sign {path}", f"install {path}", f"activate {name}"):
            run(f"model {step}")

    return put_to_use


def states(run):
    return {model["name"]: model["state"] for model in json.loads(run("model list --json").stdout)}


def changes(site):
    return [event for event in site.log.find(Query(doors=("",))) if event.reason.startswith("model-")]


def test_cards_outlive_an_upgrade_and_a_rollback_and_the_door_never_stops(run, site, door, put_to_use):
    def gets_in(card, number):
        return door.enter(card, hand(number, 2)).reason

    _, old_card = enrol(site, "Ada", 1)
    put_to_use("spring")
    assert door.status().model == site.models.activation.active != "crease"
    _, new_card = enrol(site, "Bo", 2)
    assert gets_in(old_card, 1) == gets_in(new_card, 2) == "card"
    assert "Ada" in run("model list").stdout.partition("Still on crease")[2]

    run("model rollback")
    assert door.status().model == "crease"
    assert gets_in(old_card, 1) == gets_in(new_card, 2) == "card"
    assert "Bo (" in run("model retire spring", 1).stderr
    assert "Bo (" in run("model retire spring --force").stdout
    assert (gets_in(old_card, 1), gets_in(new_card, 2)) == ("card", "model-missing")
    assert site.models.fingerprints() == []
    assert not [event for event in door.events() if event.outcome == "stopped"]
    steps = ["signed", "installed", "activated", "rolled-back", "retired"]
    assert [(event.reason, event.user) for event in changes(site)] == [(f"model-{step}", site.user) for step in steps]


def test_rollbacks_go_back_and_never_return_to_what_was_left(run, site, put_to_use):
    put_to_use("one")
    put_to_use("two")
    run("model rollback")
    assert states(run) == {"crease": "kept", "one": "active", "two": "kept"}
    run("model rollback")
    assert states(run)["crease"] == "active"
    assert "no earlier model" in run("model rollback", 1).stderr


def test_a_threshold_that_was_rolled_back_judges_nobody(run, site, put_to_use):
    enrol(site, "Ada")
    put_to_use("trained")
    put_to_use("lax", own_pipeline=False)
    run("model rollback")
    people = {model["name"]: model["people"] for model in json.loads(run("model list --json").stdout)}
    assert people == {"crease": 1, "trained": 0, "lax": 0}
    run("model retire lax")


def test_the_active_model_stays_and_one_with_an_heir_strands_nobody(run, site, put_to_use):
    enrol(site, "Ada")
    assert "is the active model" in run("model retire crease --force", 1).stderr
    put_to_use("stricter", own_pipeline=False)
    run("model retire crease")
    assert states(run) == {"stricter": "active"}


@pytest.mark.parametrize("evidence", [TOO_FEW, None])
def test_an_unproven_model_needs_its_name_typed(run, site, model_file, evidence):
    path = model_file("small trial", evidence)
    run(f"model sign {path}")
    assert "--accept-unproven 'small trial'" in run(f"model install {path}", 1).stderr
    run(f"model install {path} --accept-unproven yes", 1)
    assert "no model 'small trial' is installed" in run("model activate 'small trial'", 1).stderr
    run(f"model install {path} --accept-unproven 'small trial'")
    assert f"not shown; accepted by {site.user}" in run("model list").stdout
    assert changes(site)[-1].reason == "model-override"


def test_a_model_that_is_unsigned_altered_or_anothers_is_refused(run, site, model_file, tmp_path):
    path = model_file("spring")
    assert "is not signed" in run(f"model install {path}", 1).stderr
    Site.create(tmp_path / "other", (tmp_path / "passphrase").read_text(), cost=1).close()
    run(f"model sign {path} --site {tmp_path / 'other'}")
    assert "another site" in run(f"model install {path}", 1).stderr
    run(f"model sign {path}")
    genuine = path.read_bytes()
    for altered in (model_file("spring", threshold=-1.0).read_bytes(), genuine[:-1], genuine + b"\0"):
        path.write_bytes(altered)
        assert "altered since it was signed" in run(f"model install {path}", 1).stderr
    assert site.models.fingerprints() == []


def test_a_file_that_is_no_working_model_is_not_signed(run, site, model_file, tmp_path):
    assert "refuses the very scan" in run(f"model sign {model_file('strict', threshold=1e9)}", 1).stderr
    assert "not a usable model" in run(f"model sign {tmp_path / 'passphrase'}", 1).stderr
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2**32)
    assert "over the limit" in run(f"model sign {tmp_path / 'huge'}", 1).stderr
    assert not list(tmp_path.glob("*.sig"))


def test_built_in_models_pass_their_self_test_without_a_site(run):
    for name in ("crease", "knuckle"):
        assert json.loads(run(f"model test {name} --json").stdout)["self_test"] == "passed"


def test_a_wrong_passphrase_changes_nothing(run, site, model_file, tmp_path):
    path = model_file("spring")
    run(f"model sign {path}")
    run(f"model install {path}")
    (tmp_path / "passphrase").write_text("not the right words")
    assert "not the site's passphrase" in run("model activate spring", 1).stderr
    assert site.models.activation == Activation()


def test_a_door_that_missed_an_activation_is_named(run, site, model_file, tmp_path):
    site.doors.put(Door("back", socket=str(tmp_path / "nothing")))
    path = model_file("spring")
    run(f"model sign {path}")
    run(f"model install {path}")
    assert "Door back has NOT confirmed" in run("model activate spring", 1).stderr


def test_two_models_of_one_name_are_told_apart_by_id_and_the_name_stays_text(run, site, model_file):
    for threshold in (Model.load().threshold * factor for factor in (1.01, 1.02)):
        path = model_file("a\x1b[2J\nb", threshold=threshold)
        run(f"model sign {path}")
        advice = run(f"model install {path}").stdout
    assert len(run("model list").stdout.splitlines()) == 4
    assert "is 2 models" in run(r"model activate 'a\x1b[2J\nb'", 1).stderr
    run(advice.partition(": digitgate ")[2])
    assert site.models.load().threshold == threshold


def test_collected_scans_are_private_labelled_and_on_record(run, site, door, tmp_path):
    ada, folder = Person.new("../Ada"), tmp_path / "scans"
    site.people.put(ada)
    assert "--consent" in run(f"model collect ../Ada {folder}", 1).stderr
    assert not folder.exists()
    for visit in (0, 1):
        door.glass.lay(hand(1, 2 * visit), hand(1, 2 * visit + 1))
        run(f"model collect ../Ada {folder} --consent --scans 2")
        labels = folder / "labels.csv"
        labels.write_text(labels.read_text().replace(",", ";"), "utf-8-sig", newline="\r\n")  # as Excel would
    dataset = read_folder(folder)
    assert [(scan.subject, scan.visit) for scan in dataset.scans] == [(ada.id, visit) for visit in "1122"]
    assert not any(path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO) for path in (folder, *folder.rglob("*")))
    [collection] = collections_of(site, ada.id)
    assert (collection.folder, collection.consent.recorded_by) == (str(folder / ada.id), site.user)


def test_a_folder_with_other_things_in_it_is_left_alone(run, site, tmp_path):
    site.people.put(Person.new("Ada"))
    assert "name a new folder" in run(f"model collect Ada {tmp_path} --consent", 1).stderr
    assert not (tmp_path / "labels.csv").exists()
