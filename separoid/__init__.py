"""Check claims about frames, potentials and belief functions in exact arithmetic.

Each public name is imported when it is first used, so that the command starts quickly.
"""

lazy from separoid.api import check, evaluate, explain
lazy from separoid.records import save, verify
lazy from separoid.results import Result

__all__ = ["Result", "check", "evaluate", "explain", "save", "verify"]
