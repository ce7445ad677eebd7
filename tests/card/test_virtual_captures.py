"""The virtual card alone, against what real cards answered: byte for byte, frame for frame."""

from digitgate_sim.card import VirtualCard
from digitgate_sim.card.memory import ENCRYPTED, MACED, PLAIN
from digitgate_sim.card.messaging import Ev2

unhex = bytes.fromhex
NTAG_ONLY = "an12196_mac_get_file_settings"


def application(aid, *files, selected=False):
    def prepare(card):
        made = card.memory.create_application(unhex(aid), 0x0F, 4 if selected else 2, aes=True)
        for number, backup, mode, rights in files:
            card.memory.create_file(made, number, backup, mode, unhex(rights), 300)
        if selected:
            card.chip.select(unhex(aid))

    return prepare


def aes_master_key(card):
    card.memory.card_level.aes = True
    application("A3A2A1")(card)


PRECONDITIONS = {
    "an12343_ev2first_session_keys": application("010000", selected=True),
    "an12343_mac_write_read": application("010000", (0, False, MACED, "0000"), selected=True),
    "an12196_ev2first_full_write_128": application("010000", (2, False, ENCRYPTED, "0000"), selected=True),
    "an12196_ev2first_key3_full_write_10": application("010000", (3, False, ENCRYPTED, "3033"), selected=True),
    "an12196_plain_write_then_change_keys": application("010000", (1, False, PLAIN, "0000"), selected=True),
    "card_read_new_file_300": application("80F2D1", (2, False, ENCRYPTED, "0000")),
    "card_write_8d_single_apdu_160": application("82F2D1", (1, False, ENCRYPTED, "0000")),
    "card_chained_write_bad_mac": application("80F2D1", (1, True, ENCRYPTED, "0000")),
    "card_change_session_key": application("80F2D1"),
    "card_change_key_bad_crc": application("80F2D1"),
    "card_delete_application_from_card_level": aes_master_key,
    "card_delete_selected_application": application("B3B2B1"),
    "card_format": aes_master_key,
}
UIDS = {"an12196_get_card_uid": "04958CAA5C5E80", "card_random_id_get_uid_in_des_session": "04304C4A281F90"}


def session_of(transcript):
    given = transcript["session"]
    enc, mac = unhex(given.get("ses_auth_enc_key", "")), unhex(given["ses_auth_mac_key"])
    return Ev2(0, enc, mac, unhex(given["ti"]), given["cmd_ctr"])


def replay(name, transcript):
    draws = [unhex(step[key]) for step in transcript["steps"] for key in ("rnd_b", "ti") if key in step]
    uid = unhex(UIDS.get(name, "0464D59ADD1E90"))
    card = VirtualCard("4K", random_id="random_id" in name, uid=uid, random=lambda _: draws.pop(0))
    if name in PRECONDITIONS:
        PRECONDITIONS[name](card)
    if "session" in transcript:
        card.chip.session = session_of(transcript)
    for step in transcript["steps"]:
        if step["op"] == "FieldReset":
            card.reset()
        elif step["op"] == "SetConfiguration":  # not modelled; it only counts
            card.chip.session.count += 1
        else:
            for frame in step["frames"]:
                assert card.transmit(unhex(frame["command"])).hex().upper() == frame["response"], (name, step["op"])


def test_the_virtual_card_answers_as_real_cards_did(transcripts):
    assert PRECONDITIONS.keys() < transcripts.keys()
    for name in transcripts.keys() - {NTAG_ONLY}:
        replay(name, transcripts[name])


def test_its_macs_match_the_example_whose_contents_only_an_ntag_has(transcripts):
    session, (step,) = session_of(transcripts[NTAG_ONLY]), transcripts[NTAG_ONLY]["steps"]
    command, response = (unhex(step["frames"][0][side]) for side in ("command", "response"))
    assert session.receive(command[1], command[5:6], command[6:-1], MACED) == b""
    assert session.reply(unhex(step["response_data"]), MACED) == response[:-2]
