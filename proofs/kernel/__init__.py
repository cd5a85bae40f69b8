"""The checker of proofs. It does no search, and it uses the standard library and the claim language alone."""

from proofs.kernel.checker import Theorem, certify, check_certificate, check_proof
from proofs.kernel.terms import CertificateError

__all__ = ["CertificateError", "Theorem", "certify", "check_certificate", "check_proof"]
