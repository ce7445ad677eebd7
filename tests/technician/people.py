from msgspec.structs import replace

from digitgate.card.record import Record
from digitgate_admin.site import Person
from digitgate_admin.site.delivery import deliver
from digitgate_sim.card import issued
from tests.system.hands import hand


def enrol(site, name, number=1):
    """With the site's active model and the drawn hand of that number. Returns the person and their card."""
    model = site.models.load()
    template = model.enrol([model.encode(hand(number, placement)) for placement in (0, 1)])
    person = replace(Person.new(name).with_holder(issue=1), pipelines=(model.pipeline,))
    with site.change():
        site.people.put(person)
    deliver(site)
    return person, issued(site.unlock(), Record(person.id, 1, person.holder.mode, (template,)), "8K")
