"""The audit: checks every entry of the papers' catalogue with a fixed amount of work."""
