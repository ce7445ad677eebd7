"""A site: its people, rules, models, doors and keys, kept in one folder where cards are issued."""

from digitgate_admin.site.doors import Door
from digitgate_admin.site.folder import NoSite
from digitgate_admin.site.person import Consent, Person, State
from digitgate_admin.site.site import Site

__all__ = ["Consent", "Door", "NoSite", "Person", "Site", "State"]
