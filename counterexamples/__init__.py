"""The counterexample search. It is untrusted: the reference evaluator replays every instance that it reports."""
