"""All that writes cards. It needs the site's keys, and the daemon never loads it."""

from digitgate_admin.issuing.inspection import CardInfo, UnsuitableCard, inspect
from digitgate_admin.issuing.writing import TemplatesDoNotFit, issue, rekey, wipe

__all__ = ["CardInfo", "TemplatesDoNotFit", "UnsuitableCard", "inspect", "issue", "rekey", "wipe"]
