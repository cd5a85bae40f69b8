"""Finds the necessary assumptions of a true claim, and side conditions that repair a false one."""
