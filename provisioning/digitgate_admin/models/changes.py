"""Each change to a site's models: one transaction, audited. Doors learn of it at the next push."""

from msgspec.structs import replace

from digitgate.biometrics.model import Model
from digitgate.errors import DigitgateError
from digitgate.update import Activation
from digitgate_admin.models.catalogue import Installed, dependants, find, installed, save
from digitgate_admin.models.vetting import is_proven, self_test, what_was_shown
from digitgate_admin.site import Site
from digitgate_admin.site.models import running
from digitgate_admin.site.people import labels


def install(site: Site, model: Model, file: bytes | None) -> Installed:
    """`model` has been vetted. A built-in one has no file."""
    with site.change():
        entries = installed(site)
        key = model.name if file is None else site.models.add(file)
        entry = Installed.of(key, model, overridden_by="" if is_proven(model) else site.user)
        save(site, entries | {key: entry})
        site.audit("model-installed" if entry.proven else "model-override", detail=f"{key}: {what_was_shown(model)}")
    return entry


def activate(site: Site, wanted: str) -> Installed:
    """Doors keep each earlier model, so the cards that it enrolled go on working."""
    entry = find(installed(site), wanted)
    self_test(site.models.load(entry.key))
    with site.change():
        entries = installed(site)
        entry = replace(find(entries, entry.key), rolled_back=False)
        if site.models.activation.active != entry.key:
            save(site, entries | {entry.key: entry})
            kept = tuple(key for key in running(site.models.activation) if key != entry.key)
            site.models.activate(Activation(entry.key, kept))
            site.audit("model-activated", detail=entry.key)
    return entry


def roll_back(site: Site) -> tuple[Installed, Installed]:
    """Returns the model that was left, and the one returned to."""
    with site.change():
        entries, before = installed(site), site.models.activation
        earlier = next((key for key in before.kept if not entries[key].rolled_back), None)
        if earlier is None:
            raise DigitgateError("there is no earlier model to go back to: see 'digitgate model list'")
        self_test(site.models.load(earlier))
        left = replace(entries[before.active], rolled_back=True)
        save(site, entries | {left.key: left})
        # Last, so that it judges only the templates that no other model can read.
        site.models.activate(Activation(earlier, (*(key for key in before.kept if key != earlier), left.key)))
        site.audit("model-rolled-back", detail=f"from {left.key} to {earlier}")
    return left, entries[earlier]


def retire(site: Site, wanted: str, force: bool) -> tuple[Installed, str]:
    """Returns the model, and who is stranded without it."""
    with site.change():
        entries, before = installed(site), site.models.activation
        entry = find(entries, wanted)
        if entry.key == before.active:
            raise DigitgateError(f"{entry.label} is the active model: activate another, or roll back, first")
        after = Activation(before.active, tuple(key for key in before.kept if key != entry.key))
        has_heir = any(entries[key].pipeline == entry.pipeline for key in running(after))
        stranded = "" if has_heir else labels(dependants(site, entries)[entry.key])
        if stranded and not force:
            raise DigitgateError(
                f"these would be locked out without {entry.label}: {stranded}. "
                "Move them with 'digitgate card upgrade', or pass --force"
            )
        if after != before:
            site.models.activate(after)
        site.models.remove(entry.key)
        save(site, {key: other for key, other in entries.items() if key != entry.key})
        site.audit("model-retired", detail=entry.key + ", while people depended on it" * bool(stranded))
    return entry, stranded
