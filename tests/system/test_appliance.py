"""The life of an installed door, in order, on one machine with systemd as PID 1."""

import json
import re
import subprocess
import time
from contextlib import ExitStack, contextmanager

import pytest

from digitgate_admin.fleet.authority import Authority, new_authority_key
from tests.system.appliance import CONFIG, DEVICES, EXIT_BUTTON, LOCKED, STRIKE, UNLOCKED, Appliance
from tests.testbed.roots import AS_ROOT
from tests.testbed.waiting import wait_for

pytestmark = pytest.mark.timeout(1200)
DAEMON = "/src/device/digitgate/runtime"
PCSC_POLICY = """<policyconfig><action id="org.debian.pcsc-lite.access_card"><description/><message/>
<defaults><allow_any>no</allow_any></defaults></action></policyconfig>"""


@pytest.fixture(scope="module")
def installed():
    if subprocess.run([*AS_ROOT, "true"]).returncode:
        pytest.skip("booting systemd takes root: run `sudo -v` first")
    with ExitStack() as stack:
        door = Appliance(stack)
        done = door.install("--relay low")
        assert done.returncode == 0, done.stderr
        door.fresh_status = door.status()
        door.commission()
        yield door


@pytest.fixture
def door(installed):
    installed.wait_until_ready()
    return installed


@contextmanager
def no_pulse(door):
    before = door.board.history(STRIKE)
    yield
    assert door.board.history(STRIKE) == before
    assert door.board.level(STRIKE) == LOCKED


@contextmanager
def edited(door, path, script):
    door.run(f"cp {path} /tmp/original; sed -i '{script}' {path}; ! cmp -s {path} /tmp/original")
    try:
        yield
    finally:
        door.run(f"cat /tmp/original >{path}")


def test_one_command_leaves_a_running_door_that_is_locked_and_says_what_it_lacks(door):
    assert door.fresh_status["locked"]
    assert "keys" in door.fresh_status["faults"]
    assert [level for _, level in door.board.history(STRIKE)][:1] == [LOCKED]
    assert door.service("UnitFileState") == "enabled"
    assert door.run("systemctl is-enabled pcscd.socket") == "enabled"


def test_the_holder_gets_in_and_a_stranger_does_not_and_the_journal_says_so(door):
    assert door.enter(person=1)
    assert not door.enter(person=2)
    granted, denied = door.journal("-u digitgated", f"HOLDER={door.member.holder.id}")[-2:]
    assert (granted["DOOR"], granted["OUTCOME"]) == ("front", "granted")
    assert (denied["OUTCOME"], denied["REASON"]) == ("denied", "no-match")
    assert "Subject:" in door.run(f"journalctl -x -n 1 MESSAGE_ID={denied['MESSAGE_ID']}")
    assert denied["MESSAGE"] in door.run("journalctl --directory /var/log/journal -u digitgated")


def test_the_exit_button_works(door):
    changes = len(door.board.history(STRIKE))
    door.board.close_contact(EXIT_BUTTON)
    wait_for(lambda: len(door.board.history(STRIKE)) > changes, "the relay")
    door.board.open_contact(EXIT_BUTTON)
    door.wait_for_level(LOCKED)


def test_the_service_is_confined(door):
    print(door.run("systemd-analyze security --threshold=20 digitgated").splitlines()[-1])
    assert door.run("systemd-analyze verify --man=no /usr/local/lib/systemd/system/digitgate* 2>&1") == ""
    process = f"/proc/{door.service('MainPID')}"
    assert door.run(f"stat -c %U {process}") == "digitgate"
    assert door.run(f"grep core {process}/limits").split()[-3:] == ["0", "0", "bytes"]
    assert door.run(f"readlink {process}/ns/net") != door.run("readlink /proc/1/ns/net")
    assert door.service("MemorySwapMax") == "0"
    door.run(f"touch {process}/root/tmp/scan {process}/root/var/tmp/scan; ! test -e /tmp/scan -o -e /var/tmp/scan")
    assert door.run(f"stat -c %d {process}/root/tmp/scan") == door.run("stat -c %d /run") != door.run("stat -c %d /")
    assert door.run("cat /proc/net/tcp /proc/net/tcp6 | grep -c ' 0A ' || true") == "0"
    loaded = "cat /proc/$(pgrep -u digitgate -f sane_driver)/maps | grep -o 'libsane-[a-z]*' | sort -u"
    assert wait_for(lambda: door.run(loaded), "the driver, which starts afresh after a scan") == "libsane-airscan"


def test_doctor_finds_the_installation_right(door):
    findings = json.loads(door.attempt("runuser -u tech -- digitgate doctor --no-scan --json").stdout)["findings"]
    judged = [finding for finding in findings if finding["check"] in ("service", "journal", "permissions")]
    assert {finding["check"] for finding in judged} == {"service", "journal", "permissions"}
    [lacking] = [finding for finding in judged if finding["verdict"] != "ok"]
    assert "/var/log is on tmpfs" in str(lacking)  # the whole container is


def test_only_admins_reach_the_door_and_nobody_reads_its_secrets(door):
    assert "digitgate-admin" in door.attempt("runuser -u visitor -- digitgate door unlock").stderr
    assert door.give("door.keys --remove", user="visitor").returncode == 1
    secrets = "/etc/credstore /var/lib/digitgate /run/credentials/digitgated.service"
    assert door.run(f"find {secrets} -type f | wc -l") != "0"
    assert door.attempt(f"runuser -u tech -- find {secrets} -type f -readable").stdout == ""


def test_polkit_gives_the_reader_to_the_service_and_its_admins_alone(door):
    policy = "/usr/share/polkit-1/actions/org.debian.pcsc-lite.policy"  # older builds of pcscd do not ask
    door.run(f"[ -e {policy} ] || cat >{policy}; systemctl restart polkit", PCSC_POLICY.encode())
    ask = "sh -c 'pkcheck --action-id org.debian.pcsc-lite.access_card --process $$$$'"  # systemd halves the dollars
    for user, answer in [("digitgate", 0), ("tech", 0), ("visitor", 1)]:
        assert door.attempt(f"systemd-run -q --wait --pipe --collect --uid={user} {ask}").returncode == answer


@pytest.mark.parametrize("content", [b"", b"not keys", bytes(70_000)], ids=["empty", "wrong", "huge"])
def test_a_bad_credential_never_replaces_a_good_one(door, content):
    before = door.run("sha256sum /etc/credstore/*"), door.service("MainPID")
    done = door.give("door.keys", content)
    assert (done.returncode, "the old one is kept" in done.stderr) == (1, True)
    assert (door.run("sha256sum /etc/credstore/*"), door.service("MainPID")) == before


def test_the_network_and_serial_ports_open_only_with_their_credentials(door):
    def is_open():
        return door.service("PrivateNetwork") == "no", "ttyUSB" in door.service("DeviceAllow")

    assert is_open() == (False, False)
    with no_pulse(door):
        assert door.give("panel.key", b"00112233445566778899aabbccddeeff\n").returncode == 0
        assert is_open() == (False, True)
        assert door.give("fleet.pem", b"no certificate").returncode == 1
        assert is_open() == (False, True)
        assert door.give("fleet.pem", Authority(new_authority_key()).issue("front.01")).returncode == 0
        assert is_open() == (True, True)
        door.run("systemd-analyze security --threshold=20 digitgated")
        assert [door.give(f"{name} --remove").returncode for name in ("panel.key", "fleet.pem")] == [0, 0]
    assert is_open() == (False, False)


@pytest.mark.parametrize("signal", ["KILL", "STOP"])
def test_killed_or_frozen_while_unlocked_the_door_locks_and_comes_back(door, signal):
    daemon = door.service("MainPID")
    door.run("digitgate door unlock 1h")
    door.wait_for_level(UNLOCKED)
    # The next daemon would lock too, so it is held back. The config is spoilt, as by an edit that was never finished.
    with edited(door, CONFIG, "s/^strike = .*/strike = {/"):
        began = time.monotonic()
        door.run(f"kill -{signal} {daemon}")
        door.wait_for_level(LOCKED)
    door.wait_until_ready()
    locked = door.board.history(STRIKE)[-1][0]
    print(f"SIG{signal}: locked after {locked - began:.1f} s, and ready after {time.monotonic() - began:.1f} s")
    assert door.enter()
    assert door.service("MainPID") != daemon
    assert ("Watchdog timeout" in door.run("journalctl -u digitgated -n 60")) == (signal == "STOP")


def test_a_reload_takes_a_right_config_and_refuses_a_wrong_one(door):
    daemon, changes = door.service("MainPID"), len(door.journal("OUTCOME=changed"))
    with no_pulse(door):
        with edited(door, CONFIG, "s/^settle/setle/"):
            assert door.attempt("systemctl reload digitgated").returncode == 1
        wait_for(lambda: "is it settle?" in door.run("journalctl -u digitgated"), "the reason")
        door.run(f"sed -i 's/^unlock = .*/unlock = 0.4/' {CONFIG}; systemctl reload digitgated")
        wait_for(lambda: len(door.journal("OUTCOME=changed")) > changes, "the reload")
    assert door.enter()
    assert door.service("MainPID") == daemon


def test_a_reboot_clicks_no_relay_and_keeps_the_events_and_the_door_serves_again(door):
    assert door.enter()
    granted = [entry["MESSAGE"] for entry in door.journal("OUTCOME=granted")]
    with no_pulse(door):
        door.reboot()
        door.wait_until_ready()
    assert [entry["MESSAGE"] for entry in door.journal("OUTCOME=granted")] == granted
    assert door.run("digitgate log --outcome granted").count("granted") == len(granted)
    assert door.enter()


def test_every_journal_recipe_in_the_manual_runs(door):
    recipes = re.findall(r"\| `(journalctl [^`]*)` \|", door.run("cat /opt/digitgate/current/docs/audit.md"))
    answers = door.run("\n".join(recipe.removesuffix(" -f") for recipe in recipes))
    assert "front: denied: no-match" in answers
    assert "If this is the holder, clean the glass" in answers


def test_the_timer_backs_up_a_site_that_an_admin_made_and_can_restore(door):
    tech = "runuser -u tech -- env DIGITGATE_PASSPHRASE_FILE=/tmp/words digitgate"
    assert door.run("systemctl is-enabled digitgate-backup.timer") == "enabled"
    door.run(f"echo four unrelated words here >/tmp/words; {tech} site init; {tech} people add Ada")
    door.run("systemctl start digitgate-backup.service")
    door.run(f"{tech} site restore --yes /var/lib/digitgate-site/backups/*.backup")
    assert "Ada" in door.run(f"{tech} people list")
    door.run("systemctl start digitgate-backup.service; rm -r /var/lib/digitgate-site/*")


def test_the_same_command_upgrades_and_keeps_config_keys_and_roster(door):
    config = door.run(f"cat {CONFIG}")
    with no_pulse(door), edited(door, "/src/pyproject.toml", 's/^version = .*/version = "99.0"/'):
        done = door.install()
    assert done.returncode == 0, done.stderr
    assert door.enter()
    assert (door.status()["version"], door.run(f"cat {CONFIG}")) == ("99.0", config)


@pytest.mark.parametrize(
    ("path", "script", "verdict"),
    [
        (f"{DAEMON}/recogniser.py", '$a raise SystemExit("broken")', "the self-test failed"),
        ("/src/systemd/digitgated.service", "s/^User=.*/User=nobody/", "Went back to"),
    ],
    ids=["self-test", "start"],
)
def test_a_failed_upgrade_leaves_the_door_on_the_old_release(door, path, script, verdict):
    release = door.run("readlink /opt/digitgate/current")
    with no_pulse(door), edited(door, path, script):
        done = door.install()
    assert (done.returncode, verdict in done.stderr) == (1, True), done.stderr
    assert door.run("readlink /opt/digitgate/current") == door.run("ls -d /opt/digitgate/releases/*") == release
    assert door.enter()


def test_uninstalling_locks_the_door_and_keeps_its_data_until_purged(door):
    def left():
        return set(
            door.run(
                "find /etc /opt /usr /var/lib /run/ -path /run/systemd -prune -o -iname '*digitgate*' -prune -print"
            ).split()
        )

    door.run("digitgate door unlock 1h")
    door.wait_for_level(UNLOCKED)
    door.run("/opt/digitgate/current/systemd/uninstall")
    assert door.board.level(STRIKE) == LOCKED
    assert door.attempt("pgrep -u digitgate").stdout == ""
    assert {"/etc/digitgate", "/var/lib/digitgate", "/etc/credstore/digitgate.door.keys"} <= left()
    door.run("/src/systemd/uninstall --purge")
    assert left() == set()
    assert door.attempt("grep digitgate /etc/passwd /etc/group").stdout == ""


def test_a_door_whose_relay_is_unknown_is_installed_but_drives_no_pin_until_it_is_set_up(installed):
    door = installed
    door.run("/src/systemd/uninstall --purge")
    with no_pulse(door):
        done = door.install()
        assert (done.returncode, "digitgate site setup" in done.stderr) == (0, True), done.stderr
        door.run("systemctl start digitgated")  # as the next boot would
        assert (door.service("ActiveState"), door.service("UnitFileState")) == ("inactive", "enabled")
        door.run(f"{DEVICES} digitgate site setup --yes --name front --unlocks-when low --reader '00 00'")
        door.run("systemctl restart digitgated")
    assert wait_for(lambda: (status := door.status()).get("ready") and set(status["faults"])) == {"keys"}
