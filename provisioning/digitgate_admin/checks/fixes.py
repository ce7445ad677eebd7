"""What to do about each trouble that a door or a driver reports."""

BY_CAUSE = {  # by part, and a word in the cause; the first that fits
    ("reader", "polkit"): (
        "install digitgate again, for its rule /etc/polkit-1/rules.d/60-digitgate.rules; "
        "at a desk, also join the group digitgate-admin"
    ),
    ("reader", "pcscd is not running"): "sudo apt install pcscd && sudo systemctl enable --now pcscd.socket",
    ("reader", "another program"): "stop that program; 'pcsc_scan' and smart-card login agents are the usual ones",
    ("reader", "did not answer"): "unplug the reader and plug it in again; if it recurs, try another port or cable",
    ("scanner", "frozen"): "unplug the scanner and plug it in again; if it recurs, put it on a powered USB hub",
    ("scanner", "did not answer"): "unplug the scanner and plug it in again; if it is only slow, raise scanner.timeout",
    ("scanner", "denied"): "join the group scanner, or install digitgate again for its udev rule; then replug it",
    ("scanner", "busy"): "stop whatever else is using it, such as saned, ipp-usb or a second digitgate",
    ("scanner", "jam"): "slide the carriage's transport lock open, and replug the scanner",
    ("scanner", "no scanner is configured"): "run 'sudo digitgate site setup', or set scanner.backend in the config",
    ("pins", "group gpio"): "run this with sudo; for the daemon, install digitgate again",
    ("store", "no roster"): "where the site is, run 'digitgate site push'",
}
BY_PART = {
    "scanner": "check its cable and power, and that 'scanimage -L' lists it; the door takes it back by itself",
    "reader": "check its cable, and that 'pcsc_scan' lists it; the door takes it back by itself",
    "pins": "set pins.chip to a label that 'gpiodetect' shows, and each pin to its GPIO number",
    "keys": "where the site is, run 'digitgate site door add'; for a door that it knows, 'digitgate site door replace'",
    "store": "where the site is, run 'digitgate site push --whole'; if it recurs, replace the SD card",
    "glass": "wipe the glass with a dry, soft cloth",
    "event-log": "free some space on the disk; if it is read-only, replace the SD card",
    "memory": "free some space on the disk; if it is read-only, replace the SD card",
    "panel": "check the RS-485 wires, and that address, baud and key are the same as on the panel",
    "fleet": "check the network, the broker and this door's certificate, as docs/fleet.md says",
}


def fix_for(part: str, cause: str) -> str:
    if "extra" in cause and "install" in cause:
        return "install digitgate again, as docs/install.md says"
    fitting = (fix for (where, word), fix in BY_CAUSE.items() if where == part and word in cause.lower())
    return next(fitting, BY_PART.get(part, "see 'journalctl -xu digitgated'"))
