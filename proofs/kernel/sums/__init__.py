"""The calculus of sums: a checker for proofs about sums over subsets and elements. docs/sums.md describes it."""
