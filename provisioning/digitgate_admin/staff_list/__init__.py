"""Staff lists as people really save them, and the values that they type."""

from digitgate_admin.staff_list.dates import DateOrder, parse_date
from digitgate_admin.staff_list.export import write_csv
from digitgate_admin.staff_list.problems import BadValue, Problem, StaffListError
from digitgate_admin.staff_list.reading import Person, StaffList, read_staff_list
from digitgate_admin.staff_list.values import parse_badge, parse_group, parse_name

__all__ = [
    "BadValue",
    "DateOrder",
    "Person",
    "Problem",
    "StaffList",
    "StaffListError",
    "parse_badge",
    "parse_date",
    "parse_group",
    "parse_name",
    "read_staff_list",
    "write_csv",
]
