"""The driver alone, against what real cards were sent and what they answered."""

from collections import Counter

import pytest

from digitgate.card import frames
from digitgate.card.codes import Protection
from digitgate.card.crypto import diversify
from digitgate.card.frames import Declined
from digitgate.card.session import Session
from digitgate_admin.issuing.driver import DeskDesfire

unhex = bytes.fromhex


class Replay:
    def __init__(self, captured):
        self.due = list(captured)

    def transmit(self, apdu):
        frame = self.due.pop(0)
        assert apdu.hex().upper() == frame["command"]
        return unhex(frame["response"])


def perform(card, step):
    """Give the step's command through the narrowest method that the driver has for it."""
    op, header, data = step["op"], unhex(step.get("header", "")), unhex(step.get("data", ""))
    full = step.get("mode") == "full"
    if op == "AuthenticateEV2First":
        card.random = lambda _: unhex(step["rnd_a"])
        assert card.authenticate(step["key_no"], unhex(step["key"]))
        assert card.session.cipher_key == unhex(step["ses_auth_enc_key"])
        assert card.session.mac_key == unhex(step["ses_auth_mac_key"])
    elif op == "SelectApplication":
        card.select(header)
    elif op == "ChangeKey" and step.get("ends_session"):
        card.change_session_key(header[0], unhex(step["new_key"]), step["key_version"])
    elif op == "ChangeKey":
        card.change_other_key(header[0], unhex(step["old_key"]), unhex(step["new_key"]), step["key_version"])
    elif op == "DeleteApplication" and step.get("ends_session"):
        card.delete_selected(header)
    elif op == "GetCardUID" and full:
        return card.uid()
    elif op == "FreeMemory":
        return card.free_memory().to_bytes(3, "little")
    elif step["ins"] == "BD" and full:
        return card.read(header[0], int.from_bytes(header[4:], "little"))
    elif step["ins"] == "3D" and full:
        card.write(header[0], data)
    else:
        return card.send(int(step["ins"], 16), header, data, Protection[step["mode"].upper().replace("NONE", "PLAIN")])
    return b""


def test_the_driver_sends_what_real_cards_were_sent(transcripts, monkeypatch):
    replayed = Counter()
    for name, transcript in transcripts.items():
        card = DeskDesfire(None)
        if given := transcript.get("session"):
            cipher_key, mac_key = unhex(given.get("ses_auth_enc_key", "")), unhex(given["ses_auth_mac_key"])
            card.session = Session(unhex(given["ti"]), cipher_key, mac_key, given["cmd_ctr"])
        for step in transcript["steps"]:
            if step["op"] == "AuthenticateISO" or {"wrong_command_mac", "wrong_crc32"} & step.keys():
                break  # DES has its own test, and the driver cannot be made to send a wrong checksum
            if step["op"] == "FieldReset":
                continue
            card.link = Replay(step["frames"])
            first_frame = len(step["frames"][0]["command"]) // 2 - 6
            monkeypatch.setattr(frames, "FRAME_BYTES", first_frame if step["op"] == "WriteData" else 52)
            if step.get("status", "00") == "00":
                assert perform(card, step) == unhex(step.get("response_data", "")), name
            else:
                with pytest.raises(Declined, match=step["status"]):
                    perform(card, step)
            assert not card.link.due, name
            replayed[step["op"]] += 1
    assert min(replayed[op] for op in ("AuthenticateEV2First", "ReadData", "WriteData", "ChangeKey")) >= 4


def test_a_des_master_key_is_replaced_as_on_a_real_card(transcripts):
    authentication, change = transcripts["card_picc_key_des_to_aes"]["steps"][2:]
    link = Replay(authentication["frames"] + change["frames"])
    card = DeskDesfire(link, lambda _: unhex(authentication["rnd_a"]))
    assert card.replace_des_master_key(unhex(change["new_key"]), 0, old=unhex(authentication["key"]))
    assert not link.due


@pytest.mark.parametrize("name", ["an10922_aes128", "an10922_aes128_short_input"])
def test_keys_are_diversified_as_in_the_application_notes(captures, name):
    known = captures[name]
    key = diversify(unhex(known["master_key"]), unhex(known["diversification_input"]))
    assert key == unhex(known["diversified_key"])
