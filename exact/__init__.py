"""Exact frames, valuations, belief functions and local computation.

Each public name is imported when it is first used, so that the claim language
and the proof kernel load nothing outside the standard library.
"""

lazy from exact.belief.and_trees import AndTree
lazy from exact.belief.argumentation import Argumentation
lazy from exact.belief.canonical import canonical_decomposition, canonical_weight, cautious, from_canonical
lazy from exact.belief.composition import alternative_combine, alternative_remove, old_compose
lazy from exact.belief.functions import (
    bayesian,
    bel,
    categorical,
    conflict_free,
    consonant,
    contour,
    focal,
    nondogmatic,
    pignistic,
    pl,
    plausibility_transform,
    proper,
    q,
    simple,
)
lazy from exact.belief.potentials import Mass, SetPotential, SignedMass, UnnormalizedMass, set_potential
lazy from exact.belief.redistribution import pcr5, pcr6
lazy from exact.belief.rules import (
    average,
    condition,
    conflict,
    conjunctive,
    discount,
    disjunctive,
    dubois_prade,
    murphy,
    yager,
)
lazy from exact.belief.specialization import specializes
lazy from exact.belief_entropies import (
    deng_entropy,
    dubois_prade_entropy,
    hohle_entropy,
    jirousek_shenoy_entropy,
    jousselme_entropy,
    klir_parviz_entropy,
    klir_ramer_entropy,
    lamata_moral_entropy,
    nguyen_entropy,
    pal_entropy,
    pouly_entropy,
    yager_entropy,
)
lazy from exact.display.drawings import draw_frames
lazy from exact.display.printed_decimals import judge_decimal, printed
lazy from exact.errors import ClaimError, LimitError, SeparoidError, UndefinedError
lazy from exact.factorization.decomposition import Decomposition, decompose
lazy from exact.factorization.shenoy import dependence, f_measure
lazy from exact.formats.csv.masses import read_masses
lazy from exact.formats.csv.records import read_records, read_structural_zeros
lazy from exact.formats.json_values.values import from_json, to_json
lazy from exact.formats.models import read_evidence, read_model
lazy from exact.frames.family import Family, commutative, distributive, family, meet_in
lazy from exact.frames.frame import Event, Frame, bottom, empty, everything
lazy from exact.frames.independence import commute, independent, join
lazy from exact.frames.refinings import compatible_frames
lazy from exact.functions import (
    compose,
    conditional,
    continues,
    defined,
    dempster,
    domain,
    dominates,
    elements,
    factorizes,
    implies,
    inverse,
    max_potential,
    normalize,
    null,
    positive,
    potential,
    remove,
    scale,
    selections,
    solutions,
    subsets,
    support,
    total,
    transport,
    union,
    unit,
)
lazy from exact.information import conditionally_independent, entropy, log2, mutual_information
lazy from exact.local.architectures import collect, divide_at_parent, hugin, lauritzen_spiegelhalter, shenoy_shafer
lazy from exact.local.covering import covering_tree
lazy from exact.local.model import Model
lazy from exact.local.most_probable import most_probable
lazy from exact.local.trees import MarkovTree, is_join_tree, is_markov_tree
lazy from exact.numbers import decimal_text, exact_text, number
lazy from exact.statistics.independence_tests import independence_tests
lazy from exact.statistics.records import Records
lazy from exact.valuations.densities import Density, gaussian, reals
lazy from exact.valuations.potentials import Distribution, MaxPotential, Possibility, Potential, SignedPotential
lazy from exact.valuations.semirings import MinPossibility, Ranking, finite_semiring, semiring
lazy from exact.valuations.valuation import Valuation

__all__ = [
    "AndTree",
    "Argumentation",
    "ClaimError",
    "Decomposition",
    "Density",
    "Distribution",
    "Event",
    "Family",
    "Frame",
    "LimitError",
    "MarkovTree",
    "Mass",
    "MaxPotential",
    "MinPossibility",
    "Model",
    "Possibility",
    "Potential",
    "Ranking",
    "Records",
    "SeparoidError",
    "SetPotential",
    "SignedMass",
    "SignedPotential",
    "UndefinedError",
    "UnnormalizedMass",
    "Valuation",
    "alternative_combine",
    "alternative_remove",
    "average",
    "bayesian",
    "bel",
    "bottom",
    "canonical_decomposition",
    "canonical_weight",
    "categorical",
    "cautious",
    "collect",
    "commutative",
    "commute",
    "compatible_frames",
    "compose",
    "condition",
    "conditional",
    "conditionally_independent",
    "conflict",
    "conflict_free",
    "conjunctive",
    "consonant",
    "continues",
    "contour",
    "covering_tree",
    "decimal_text",
    "decompose",
    "defined",
    "dempster",
    "deng_entropy",
    "dependence",
    "discount",
    "disjunctive",
    "distributive",
    "divide_at_parent",
    "domain",
    "dominates",
    "draw_frames",
    "dubois_prade",
    "dubois_prade_entropy",
    "elements",
    "empty",
    "entropy",
    "everything",
    "exact_text",
    "f_measure",
    "factorizes",
    "family",
    "finite_semiring",
    "focal",
    "from_canonical",
    "from_json",
    "gaussian",
    "hohle_entropy",
    "hugin",
    "implies",
    "independence_tests",
    "independent",
    "inverse",
    "is_join_tree",
    "is_markov_tree",
    "jirousek_shenoy_entropy",
    "join",
    "jousselme_entropy",
    "judge_decimal",
    "klir_parviz_entropy",
    "klir_ramer_entropy",
    "lamata_moral_entropy",
    "lauritzen_spiegelhalter",
    "log2",
    "max_potential",
    "meet_in",
    "most_probable",
    "murphy",
    "mutual_information",
    "nguyen_entropy",
    "nondogmatic",
    "normalize",
    "null",
    "number",
    "old_compose",
    "pal_entropy",
    "pcr5",
    "pcr6",
    "pignistic",
    "pl",
    "plausibility_transform",
    "positive",
    "potential",
    "pouly_entropy",
    "printed",
    "proper",
    "q",
    "read_evidence",
    "read_masses",
    "read_model",
    "read_records",
    "read_structural_zeros",
    "reals",
    "remove",
    "scale",
    "selections",
    "semiring",
    "set_potential",
    "shenoy_shafer",
    "simple",
    "solutions",
    "specializes",
    "subsets",
    "support",
    "to_json",
    "total",
    "transport",
    "union",
    "unit",
    "yager",
    "yager_entropy",
]
