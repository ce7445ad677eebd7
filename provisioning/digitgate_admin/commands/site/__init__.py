"""`digitgate site`."""

import click

from digitgate_admin.commands.site import backups, doors, groups, keys, overview, rules, setup

site = click.Group(
    "site",
    help="""Set up a site; its keys, doors, groups and backups.

    \b
    A first door, from nothing:
      sudo digitgate site setup      find the hardware, and write the config
      digitgate site init            make the site and its keys
      digitgate site door add front  give the door its keys and the roster
      digitgate people --help        then add and enrol people
    """,
    commands=[
        setup.setup,
        keys.init,
        keys.passphrase,
        keys.show_keys,
        keys.rotate,
        keys.retire_keys,
        overview.status,
        overview.push,
        doors.door,
        groups.group,
        rules.holiday,
        rules.unlock_hours,
        rules.time_zone,
        rules.lockdown,
        backups.backup,
        backups.restore,
        backups.retention,
        backups.tidy,
    ],
)
