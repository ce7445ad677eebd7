"""What `model list` shows."""

from msgspec import Struct

from digitgate_admin.door.status import short_name
from digitgate_admin.models.catalogue import dependants, installed
from digitgate_admin.site import Site


class Listed(Struct, frozen=True):
    id: str
    name: str
    method: str
    state: str  # active; kept, for the cards that it enrolled; or installed, and on no door
    proven: bool
    overridden_by: str
    people: int
    dependants: list[dict[str, str]]  # empty for the active model, which is where everyone should be


def overview(site: Site) -> list[Listed]:
    with site.db.transaction(write=False):
        entries, activation = installed(site), site.models.activation
        people = dependants(site, entries)
    states = {activation.active: "active"} | dict.fromkeys(activation.kept, "kept")
    return [
        Listed(
            short_name(key),
            entry.name,
            entry.method,
            states.get(key, "installed"),
            entry.proven,
            entry.overridden_by,
            len(people[key]),
            [{"id": person.id, "name": person.name} for person in people[key] if key != activation.active],
        )
        for key, entry in entries.items()
    ]


def as_rows(models: list[Listed]) -> tuple[list[str], list[list[object]]]:
    def proof(model: Listed) -> str:
        return (
            "shown"
            if model.proven
            else "not shown" + f"; accepted by {model.overridden_by}" * bool(model.overridden_by)
        )

    header = ["id", "name", "method", "state", "people", "1 in 10,000"]
    return header, [[model.id, model.name, model.method, model.state, model.people, proof(model)] for model in models]
