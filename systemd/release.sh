# shellcheck shell=sh disable=SC2034
# What install and uninstall share. A release is a virtual environment with its own copy of this folder.

PREFIX=/opt/digitgate
CURRENT=$PREFIX/current
CONFIG=/etc/digitgate/door.toml
PATH=/usr/sbin:/usr/bin:/sbin:/bin
umask 022

say() { printf '%s\n' "$*" >&2; }

die() {
    say "Error: $*"
    exit 1
}

begin() {
    [ "$(id -u)" = 0 ] || die "this changes the system: run it with sudo"
    [ -d /run/systemd/system ] || die "this machine is not running systemd; to try digitgate here, use 'make demo'"
    exec 9>/run/digitgate-install.lock
    flock -n 9 || die "digitgate is being installed or removed by someone else"
}

manifest() { grep -v '^#' "$1/systemd/manifest"; }
destinations() { manifest "$1" | awk '{print $3}'; }
timers() { manifest "$1" | awk '$1 ~ /\.timer$/ {print $1}'; }

# Removes the system files of release $1, other than those named in $2.
remove_files() {
    destinations "$1" | grep -vxF "$2" | while read -r file; do
        case $file in *.timer | *.service) systemctl -q disable --now "${file##*/}" || true ;; esac
        case $file in *.timer) systemctl clean --what=state "${file##*/}" || true ;; esac
        rm -f "$file"
    done
}

reload_system() {
    systemctl daemon-reload
    journalctl --update-catalog
    if systemctl -q is-active systemd-udevd; then
        udevadm control --reload
        udevadm trigger --action=add --subsystem-match=gpio
        udevadm trigger --action=add --property-match=libsane_matched=yes
    fi
}
