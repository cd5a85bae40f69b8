"""The untrusted search for certificates about entropies."""
