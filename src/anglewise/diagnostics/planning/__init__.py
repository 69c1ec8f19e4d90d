"""How many labels does a target error need? Start with `_plan.py`."""

from ._plan import plan_labels
from ._record import Plan
