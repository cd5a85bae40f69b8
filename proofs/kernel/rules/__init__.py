"""The rules of inference. Each takes the branch and its operands, checks its premises and returns what follows.

`proofs.kernel.stored_format` lists them, with the names under which certificates store them.
"""
