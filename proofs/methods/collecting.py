"""A method for statements about `collect`: prove by induction what it computes, and then use that as a lemma."""

from dataclasses import replace

from exact.claims import schemas
from exact.claims.frontend.scopes import INDICES
from exact.claims.frontend.sorts import make_bag, make_term
from exact.claims.terms import FRAME, INDEX, TRUTH, Claim, ClaimStep, Parameter, Term
from exact.claims.traversal import find_free_names, map_subterms
from proofs.methods.clauses import ClausalSchema
from proofs.methods.index_partitions import MethodNotApplicableError
from proofs.methods.induction import TitledClaims, derive_splitting_obligations, derive_uniform_obligations

_ROOT = make_term("name", INDEX, value="the root")  # no user's name has a space


def derive_collecting_obligations(claim: Claim) -> TitledClaims:
    """Yield the obligations of two lemmas that together prove the tree schema `claim`.

    One is `claim` with the marginal of `prod(p)` at v for each `collect(p, v)`. The other is that those two are equal
    at every node v, under the assumptions that name no member (Kohlas, (6.29)).
    """
    ClausalSchema(claim)  # the assumptions come before the assertions, and every term is defined
    names = {parameter.name for parameter in claim.parameters}
    families: list[Term] = []

    def replace_collect(term: Term) -> Term:
        if term.op != "collect" or term.args[0].op != "name" or term.args[0].value not in names:
            return term
        families.append(term.args[0])
        return _build_marginal(term.args[0], term.args[1], f"factor {len(families)}")

    steps = tuple(replace(step, term=map_subterms(step.term, replace_collect)) for step in claim.steps)
    if not families or not schemas.has_tree_parameter(claim):
        raise MethodNotApplicableError
    yield from derive_uniform_obligations(replace(claim, steps=steps))
    for family in dict.fromkeys(families):
        lemma_obligations = derive_splitting_obligations(_build_lemma(claim, family))
        yield from ((f"collecting {family.value}: {title}", part) for title, part in lemma_obligations)


def _build_marginal(family: Term, node: Term, index_name: str) -> Term:
    """Return `transport(prod(family), domain(family[node]))`, in which the product binds `index_name`."""
    sort = family.sort.parts[0]
    factor = make_bag([make_term("at", sort, family, make_term("name", INDEX, value=index_name))])
    product = make_term("combine_all", sort, make_term("for", factor.sort, INDICES, factor, value=index_name))
    return make_term("transport", sort, product, make_term("domain", FRAME, make_term("at", sort, family, node)))


def _build_lemma(claim: Claim, family: Term) -> Claim:
    """Return the schema that `collect` gives the marginal of `family`, from the member-free part of `claim`."""
    dropped_names, parameters, steps = set[str](), [], []
    for parameter in claim.parameters:
        if parameter.type == "Member" or (parameter.frame and find_free_names(parameter.frame) & dropped_names):
            dropped_names.add(parameter.name)
        else:
            parameters.append(parameter)
    for step in claim.steps:
        if step.action == "assert" or find_free_names(step.term) & dropped_names:
            dropped_names.add(step.name)
        else:
            steps.append(step)
    if family.value in dropped_names:
        raise MethodNotApplicableError
    collected = make_term("collect", family.sort.parts[0], family, _ROOT)
    steps.append(ClaimStep("assert", make_term("equal", TRUTH, collected, _build_marginal(family, _ROOT, "factor 0"))))
    return replace(claim, parameters=(*parameters, Parameter(_ROOT.value, "Member")), steps=tuple(steps))
