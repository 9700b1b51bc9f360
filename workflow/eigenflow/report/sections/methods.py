"""The Methods paragraph: what this run did, with which settings, software and sources."""

from collections.abc import Iterator

from eigenflow.environment import versions
from eigenflow.findings import counted, joined, percent
from eigenflow.report.blocks import Block, Heading, Points
from eigenflow.report.references import cited_in
from eigenflow.report.results import Results
from eigenflow.report.sections import data, sweep
from eigenflow.report.sections.factors import EXTRACTIONS, rotation_name
from eigenflow.report.wording import capitalised, sentences, verb
from eigenflow.stats.components.agreement import Comparison
from eigenflow.stats.components.outliers import Outliers
from eigenflow.stats.components.pca_bootstrap import PCAIntervals
from eigenflow.stats.components.retention import Retention
from eigenflow.stats.factors.adequacy import Adequacy
from eigenflow.stats.factors.bootstrap import FactorIntervals
from eigenflow.stats.factors.check import FactorCheck
from eigenflow.stats.factors.correlations import Correlations
from eigenflow.stats.factors.retention import CRITERION_NAMES, FactorRetention
from eigenflow.stats.factors.solution import FactorSolution

ANALYSES = {
    "PCA": "principal component analysis (Jolliffe, 2002)",
    "FAMD": "factor analysis of mixed data (Pagès, 2004)",
    "MCA": "multiple correspondence analysis of the indicator matrix (Greenacre, 2017)",
}
NULL_MODELS = {
    "normal_draws": "in {draws:,} simulated tables of uncorrelated normal variables",
    "sign_flips": "in {draws:,} copies of the table with random sign flips",
    "limiting_law": "under the large-sample law for unrelated variables",
}
CORRELATIONS = {
    "pearson": "Pearson correlations",
    "spearman": "Spearman correlations",
    "polychoric": "two-step polychoric correlations (Olsson, 1979)",
}
SCORES = {"regression": "regression", "bartlett": "Bartlett's", "ten_berge": "ten Berge's"}
# By the name of a transform, a criterion, an extraction or a rotation.
SOURCES = {
    "clr": "Aitchison, 1986",
    "snv": "Barnes et al., 1989",
    "parallel": "Horn, 1965",
    "nest": "Achim, 2017",
    "ekc": "Braeken & van Assen, 2017",
    "map": "Velicer, 1976",
    "ml": "Jöreskog, 1967",
    "minres": "Harman & Jones, 1966",
    "varimax": "Kaiser, 1958",
    "quartimax": "Browne, 2001",
    "geomin": "Browne, 2001",
    "oblimin": "Jennrich & Sampson, 1966",
    "promax": "Hendrickson & White, 1964",
}
LIBRARIES = {"numpy": "NumPy", "scipy": "SciPy", "polars": "Polars", "matplotlib": "Matplotlib"}


def blocks(results: Results) -> Iterator[Block]:
    parts = (_data, _components, _factors, _sweep, _software)
    paragraph = sentences(*(sentence for part in parts for sentence in part(results)))
    yield paragraph
    yield Heading("References")
    yield Points(cited_in(paragraph))


def _cite(choice: str) -> str:
    source = SOURCES.get(choice.partition("_")[0])
    return f" ({source})" if source else ""


def _data(results: Results) -> Iterator[str]:
    recipe, settings, summary = results.recipe, results.settings, results.summary["data"]
    analysis = ANALYSES[recipe.method] if results.fit.centred else "truncated SVD"
    yield f"We analysed {data.analysed(results)} by {analysis}."
    if left_out := summary["rows"] - summary["rows_used"]:
        yield (
            f"Of {counted(summary['rows'], 'observation')}, {left_out:,} "
            f"{verb(left_out, 'was', 'were')} left out."
        )
    if settings.preprocess.missing == "drop" and results.has_rows:
        yield "Only complete observations were used."
    yield data.weighting(results)
    yield data.preparation(results, _cite(recipe.transform))
    if recipe.numeric_count == settings.preprocess.most_variable:
        yield f"We kept the {recipe.numeric_count:,} variables that varied most before any scaling."
    if recipe.imputation is not None:
        count = recipe.imputation.axes.shape[1]
        how = f"regularised iterative PCA with {counted(count, 'component')} (Josse & Husson, 2012)"
        yield f"For the components, missing values were filled by {how if count else 'the means'}."


def _components(results: Results) -> Iterator[str]:
    retention, count = results.store.read(Retention), results.retained
    kept = (
        f"We retained {counted(count, 'component')} "
        f"({percent(results.shares[:count].sum())} of the {results.spread})"
    )
    if retention.rule == "share":
        yield f"{kept}, the fewest that reach {100 * float(results.settings.pca.retain):g}%."
    elif retention.rule == "count" or retention.test is None or len(results.fit.variables) == 1:
        yield f"{kept}."
    else:
        null = NULL_MODELS[retention.test.method].format(draws=retention.test.draws)
        test = "parallel analysis (Horn, 1965)"
        yield f"{kept} by {test}." if retention.test.count else f"{kept}, though {test} found none."
        yield f"Each eigenvalue was compared with its 95th percentile {null}."
        if shadowed := retention.test.shadowed:
            yield f"Of these, {shadowed} exceeded only the noise left by the larger components."
    if intervals := results.store.find(PCAIntervals):
        sampled = f" of {intervals.rows:,} observations, rescaled to the full sample"
        yield (
            f"Intervals for eigenvalues and loadings come from {intervals.resamples:,} bootstrap "
            f"resamples{sampled * (intervals.rows < results.fit.n)} (Efron & Tibshirani, 1993)."
        )
    if results.interpretation.associations.annotations:
        yield (
            "Supplementary variables were related to the components by correlation or one-way "
            "ANOVA, with p-values adjusted for the false discovery rate "
            "(Benjamini & Hochberg, 1995)."
        )
    if outliers := results.store.find(Outliers):
        by = "at" if outliers.q_limit is None else "and the Q residual at a joint"
        yield (
            f"Observations were screened for outliers by Hotelling's T² {by} α = "
            f"{outliers.alpha:g} (Jackson, 1991), and none was removed on that ground."
        )
        if gross := len(outliers.set_aside):
            yield f"The screening model was fitted without {counted(gross, 'gross outlier')}."


def _factors(results: Results) -> Iterator[str]:
    correlations = results.store.find(Correlations)
    if correlations is None:
        return
    matrix = CORRELATIONS[correlations.kind] if results.has_rows else "the correlation matrix"
    gaps, weighted = results.recipe.imputation is not None, results.settings.data.weights
    matrix += " of the pairwise complete values" * gaps
    if gaps or weighted:
        matrix += f" ({'effective' if weighted else 'harmonic mean'} n = {correlations.n:,.0f})"
    if correlations.smoothing:
        matrix += ", smoothed to be positive definite"
    numeric = " of the numeric variables" * bool(results.recipe.categories)
    yield f"Exploratory factor analysis{numeric} used {matrix}."
    if (kmo := results.store.read(Adequacy).kmo) is not None:
        yield f"Sampling adequacy was KMO = {kmo:.2f} (Kaiser, 1974)."
    retention = results.store.read(FactorRetention)
    criteria = joined(f"{name}{_cite(key)}" for key, name in CRITERION_NAMES.items())
    yield f"The number of factors was assessed by {criteria}."
    if results.settings.factors.count == "auto":
        yield retention.reason
    else:
        yield f"These gave {joined(str(retention.counts[key]) for key in CRITERION_NAMES)}."
    if results.factors is None:
        yield "No factor was extracted."
    else:
        yield from _solution(results, results.factors)


def _solution(results: Results, solution: FactorSolution) -> Iterator[str]:
    method, rotation = solution.extraction.method, solution.rotation
    factors = counted(solution.count, "factor")
    extracted = f"We extracted {factors} by {EXTRACTIONS[method]}{_cite(method)}"
    if rotation.name == "none":
        yield f"{extracted}{', without rotation' * (solution.count > 1)}."
    else:
        yield (
            f"{extracted}, and rotated them by {rotation_name(solution)}{_cite(rotation.name)} "
            f"{'with' if rotation.normalized else 'without'} Kaiser normalisation, taking the "
            f"best of {counted(rotation.starts, 'start')}."
        )
    if intervals := results.store.find(FactorIntervals):
        failed = f", of which {intervals.failed:,} failed" * bool(intervals.failed)
        yield (
            f"Percentile intervals for the factor loadings come from {intervals.resamples:,} "
            f"{'' if results.has_rows else 'parametric '}bootstrap resamples{failed} "
            "(Efron & Tibshirani, 1993)."
        )
    if results.has_rows:
        yield f"Factor scores were estimated by the {SCORES[solution.score_method]} method."
    measures = {"alpha": "alpha (Cronbach, 1951)", "omega": "omega total (McDonald, 1999)"}
    used = [
        name
        for key, name in measures.items()
        if any(getattr(scale, key) is not None for scale in solution.scales)
    ]
    if used:
        yield f"Reliability was measured by {joined(used)}."


def _sweep(results: Results) -> Iterator[str]:
    if keys := sweep.keys(results):
        yield (
            f"The analysis was repeated for each combination of the listed values of {joined(keys)}"
            ", and solutions were compared by Tucker's congruence (Lorenzo-Seva & ten Berge, 2006)."
        )


def _software(results: Results) -> Iterator[str]:
    found = versions()
    sampled = results.store.read(Comparison).scope == "subsample"
    checked = "the components" + " (on a subsample)" * sampled
    if results.store.find(FactorCheck):
        checked += " and the factors"
    libraries = joined(f"{name} {found[key]}" for key, name in LIBRARIES.items())
    yield (
        f"{capitalised(checked)} were checked against scikit-learn {found['scikit-learn']} "
        "(Pedregosa et al., 2011)."
    )
    yield (
        f"The analysis used eigenflow {found['eigenflow']} with seed {results.settings.seed}, on "
        f"Snakemake {found['snakemake']} (Mölder et al., 2021), Python {found['python']}, "
        f"{libraries}."
    )
