"""`digitgate people`."""

import click

from digitgate_admin.commands.people import details, enrolling, lists, reports, withdrawing

people = click.Group(
    "people",
    help="""Add, enrol, import, suspend and erase people.

    Someone is first added or imported, and gets in once they are enrolled. WHO is a whole name, a staff id, or the
    id that 'list' shows. A lost card is 'digitgate card revoke'.
    """,
    commands=[
        details.add,
        details.change,
        details.waive,
        enrolling.enrol,
        enrolling.add_hand,
        enrolling.visitor,
        lists.check,
        lists.import_list,
        reports.list_people,
        reports.show,
        reports.export,
        withdrawing.suspend,
        withdrawing.resume,
        withdrawing.erase,
    ],
)
