"""Equations for a sum or a maximum. Write Σ[D → L] f for the sum over the elements of D inside one element of L."""

from proofs.kernel.arithmetic import equal, make_transport, multiply, split_transport
from proofs.kernel.branch import Branch
from proofs.kernel.formulas import coarser, independent
from proofs.kernel.terms import Formula, Frame, Number, get_frame, require


def pull_factor(branch: Branch, atom: Number, outside: Number, inside: Number) -> Formula:
    """Σ[D → L] g · f = g · Σ[D → L] f if g is constant on the elements of L (Kohlas, Theorem 6).

    `atom` is the left side, `outside` is g and `inside` is f.
    """
    domain, given, body = split_transport(atom)
    require(multiply(outside, inside) is body, "the two factors do not multiply to the body")
    require(atom.op == "sum" or not outside.signed, "a factor that may be negative cannot leave a maximum")
    branch.require_premise(
        coarser(get_frame(outside), given), "the factor is constant on the elements of the condition"
    )
    return equal(atom, multiply(outside, make_transport(atom.op, domain, given, inside)))


def eliminate_single_term_sum(branch: Branch, atom: Number) -> Formula:
    """Σ[L → L] f = f if f is constant on the elements of L. `atom` is the left side."""
    domain, given, body = split_transport(atom)
    branch.require_premise(coarser(domain | get_frame(body), given), "the sum has one term")
    return equal(atom, body)


def unnest_sums(branch: Branch, atom: Number, inner: Number, rest: Number) -> Formula:
    """Σ[D → L] g · Σ[E → M] f = Σ[D ∨ E → L] g · f if M ≤ D, and D and E are independent given M.

    `atom` is the left side, `inner` its inner sum and `rest` is g. With g = 1 and M = D this is Kohlas's Theorem 7, and
    with M = L it leads to his Theorem 5.
    """
    (domain, given, body), (inner_domain, middle, inner_body) = split_transport(atom), split_transport(inner)
    require(atom.op == inner.op, "a sum and a maximum cannot be merged")
    require(multiply(rest, inner) is body, "the two factors do not multiply to the body")
    require(atom.op == "sum" or not rest.signed, "a factor that may be negative cannot enter a maximum")
    branch.require_premise(coarser(middle | get_frame(rest), domain), "both factors are functions on the outer domain")
    branch.require_premise(coarser(get_frame(inner_body), inner_domain), "the inner body is a function on its domain")
    branch.require_premise(independent((domain, inner_domain), middle), "the two domains are independent")
    return equal(atom, make_transport(atom.op, domain | inner_domain, given, multiply(rest, inner_body)))


def shift_condition(branch: Branch, atom: Number, wider: Frame, finer: Frame) -> Formula:
    """Σ[D → L] f = Σ[D ∨ M → M] f if L ≤ M, D and M are independent given L, and f is a function on D.

    `atom` is the left side, `finer` is M and `wider` the new domain. The elements of D inside an element of L are those
    that intersect any one element of M inside it.
    """
    domain, given, body = split_transport(atom)
    branch.require_premise(coarser(given, finer), "the new condition is finer than the old")
    branch.require_premise(coarser(get_frame(body), domain), "the body is a function on the domain")
    branch.require_premise(independent((domain, finer), given), "the domain is independent of the new condition")
    branch.require_premise(coarser(wider, domain | finer), "the new domain is no finer than the join")
    branch.require_premise(coarser(domain, wider | finer), "the new domain is as fine as the old")
    return equal(atom, make_transport(atom.op, wider, finer, body))
