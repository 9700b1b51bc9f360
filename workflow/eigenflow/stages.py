"""The steps of the chain: what each follows, and which settings it reads.

Both go into a step's fingerprint, and the step can see nothing else. Each step has a module of its
name in steps/ and a rule of its name in rules/.
"""

from dataclasses import dataclass

STAGES = ("load", "preprocess", "pca", "compare", "factors", "figures", "report")
# The settings that say how a file is read. A model keeps them for new files.
READING = (
    "data.variables_in",
    "data.id",
    "data.missing_codes",
    "data.sheet",
    "data.delimiter",
    "data.decimal",
    "data.encoding",
    "data.header_row",
)


@dataclass(frozen=True)
class Step:
    stage: str  # the value of `--until` that first includes it
    after: tuple[str, ...]
    reads: tuple[str, ...] = ()  # dotted keys, or whole sections


STEPS = {
    "load": Step("load", (), ("data", "compute.memory")),
    "preprocess": Step("preprocess", ("load",), ("preprocess", "data.kind", "seed")),
    "decompose": Step("pca", ("preprocess",), ("seed",)),
    "retention": Step("pca", ("decompose",), ("pca.retain", "seed")),
    "pca": Step("pca", ("retention",), ("pca.components", "seed")),
    "interpretation": Step("pca", ("pca",), ("seed",)),
    "outliers": Step("pca", ("pca",), ("outliers", "seed")),
    "pca_bootstrap": Step("pca", ("retention",), ("bootstrap", "seed")),
    "compare": Step("compare", ("pca",), ("seed",)),
    "correlations": Step(
        "factors", ("preprocess",), ("factors.wanted", "factors.correlation", "seed")
    ),
    "factor_retention": Step("factors", ("correlations",), ("seed",)),
    "extraction": Step(
        "factors", ("factor_retention",), ("factors.count", "factors.method", "seed")
    ),
    "factors": Step(
        "factors",
        ("extraction",),
        ("factors.rotation", "factors.normalize", "factors.scores", "seed"),
    ),
    "factor_check": Step("factors", ("extraction",), ("seed",)),
    "factor_scores": Step("factors", ("factors",)),
    "factor_bootstrap": Step("factors", ("factors",), ("bootstrap", "seed")),
    "model": Step("factors", ("outliers", "factors"), READING),
    "sweep": Step("factors", ("outliers", "compare", "factors"), ("seed",)),
}

# These gather what every analysis step stored.
_ANALYSIS = tuple(STEPS)
# What the report says of the settings, beyond what the results themselves tell.
_DESCRIBED = (
    *("data.kind", "data.weights", "preprocess.missing", "preprocess.most_variable"),
    *("pca.retain", "factors.count", "figures.color_by", "output.tables"),
)
STEPS |= {
    "export": Step("load", _ANALYSIS, ("output.tables",)),
    "figures": Step(
        "figures",
        ("interpretation", "outliers", "pca_bootstrap", "compare", "factor_bootstrap"),
        ("figures", "seed"),
    ),
    "report": Step("report", ("export", "figures"), ("title", "seed", *_DESCRIBED)),
}


def ancestors(name: str) -> list[str]:
    """Every step that `name` follows, directly or not, in the order of the chain."""
    found = set(STEPS[name].after)
    for step in reversed(STEPS):
        if step in found:
            found.update(STEPS[step].after)
    return [step for step in STEPS if step in found]


# What each variant of a sweep runs: no figures, no bootstrap and no tables of its own.
VARIANT_STEPS = tuple(ancestors("sweep"))
