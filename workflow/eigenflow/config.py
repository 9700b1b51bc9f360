"""The settings: one model that validates them, and that documents them."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ByteSize, ConfigDict, Field


def _as_list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


def _refuse_truth_value(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("not a number")
    return value


Auto = Literal["auto"]
Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Count = Annotated[int, Field(ge=0), BeforeValidator(_refuse_truth_value)]
Positive = Annotated[int, Field(ge=1), BeforeValidator(_refuse_truth_value)]
Share = Annotated[float, Field(gt=0, lt=1)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    def value(self, key: str) -> Any:
        """Return the setting with this dotted key."""
        head, _, rest = key.partition(".")
        return getattr(self, head).value(rest) if rest else getattr(self, head)

    def only(self, keys: Iterable[str]) -> Self:
        """Return a copy that lacks all other keys, so that a step cannot read one by mistake."""
        parts = [key.partition(".") for key in keys]
        copy = self.model_copy()
        copy.__dict__.clear()
        for name in {head for head, _, _ in parts}:
            rests = [rest for head, _, rest in parts if head == name]
            whole = getattr(self, name)
            copy.__dict__[name] = whole.only(rests) if all(rests) else whole
        return copy


class DataSettings(Section):
    path: Path
    """The table: a file, a 10x folder, or a glob of parts with the same columns."""
    kind: Literal["observations", "correlation", "covariance"] = "observations"
    """What the file holds. A matrix, full or as one triangle, needs `data.n`."""
    n: Annotated[Positive, Field(ge=2)] | None = None
    """The number of observations behind a correlation or covariance matrix."""
    variables_in: Literal["columns", "rows"] = "columns"
    """With `rows`, each row is a variable and the header holds the ids."""
    id: str | None = "auto"
    """The column of labels (of variables, when they are in rows). `null` numbers the rows."""
    variables: Auto | Names = "auto"
    """The columns to analyse: names, globs, or ranges such as `A1:O5`. `auto` takes the numeric
    ones, or the categorical ones if there are no others."""
    exclude_columns: Names = ()
    """Columns to leave out: names, globs or ranges."""
    exclude_rows: Names = ()
    """Rows to leave out, by id."""
    supplementary: Names = ()
    """Columns that the result describes but that are not fitted. Text columns are so by default."""
    categorical: Names = ()
    """Columns whose numeric codes stand for categories."""
    weights: str | None = None
    """A column of row weights. They are relative, and rescaled to sum to the number of rows."""
    annotations: Path | None = None
    """A second table, joined by id. Its columns are supplementary."""
    annotations_id: str = "auto"
    """The column of ids in `data.annotations`."""
    missing_codes: Names = ()
    """Values that mark a gap, such as -99. The usual markers need no listing."""
    sheet: str = "auto"
    """The sheet of a workbook: its name, or its position from 1."""
    delimiter: str = "auto"
    """The character between the fields of a text file."""
    decimal: Literal["auto", ".", ","] = "auto"
    """The decimal mark."""
    encoding: str = "auto"
    """The encoding of a text file, such as `utf-8` or `cp1252`."""
    header_row: Auto | Count | None = "auto"
    """The line or sheet row that holds the names, from 1. `null` or 0 says that there is none."""


class PreprocessSettings(Section):
    missing: Literal["impute", "drop"] = "impute"
    """Fill the gaps by regularised iterative PCA, or keep only the complete rows."""
    impute_components: Auto | Count = "auto"
    """The number of components that fill the gaps. 0 fills them with column means."""
    transform: Literal["none", "log", "log1p", "sqrt", "log_cpm", "clr", "snv"] = "none"
    """Applied to the numeric columns before they are centred and scaled."""
    most_variable: Positive | None = None
    """Keep this many variables, those that vary most after the transform."""
    center: bool = True
    """Subtract each column's mean. Without it the PCA is a truncated SVD."""
    scale: Literal["auto", "unit", "none", "pareto", "range", "robust"] = "auto"
    """What each column is divided by. `auto` is `none` after `log_cpm`, `clr` or `snv`, for a
    covariance matrix, and without centring; otherwise it is `unit`, the standard deviation."""


class PCASettings(Section):
    components: Literal["all"] | Positive = 10
    """How many components are written: at most the rank, and at least those retained."""
    retain: Auto | Positive | Share = "auto"
    """How many components the model keeps, for reconstruction and outliers: a count, or a share
    of the variance below 1. `auto` keeps those that beat a null model."""


class OutlierSettings(Section):
    alpha: Share = 0.01
    """The chance that a good row is flagged, by T² and Q together."""


class FactorSettings(Section):
    count: Auto | Count = "auto"
    """The number of factors. 0 skips the factor analysis."""
    method: Literal["auto", "ml", "minres", "principal_axis", "components"] = "auto"
    """The extraction. `auto` is `ml` on a positive definite Pearson matrix, otherwise `minres`."""
    correlation: Literal["pearson", "spearman", "polychoric"] = "pearson"
    """The correlations that are factored, pairwise where there are gaps."""
    rotation: Literal[
        "oblimin", "none", "varimax", "quartimax", "geomin", "promax", "promax_stats", "promax_spss"
    ] = "oblimin"
    """`promax` is psych's form; the other two follow R's `stats::promax` and SPSS."""
    normalize: Auto | bool = "auto"
    """Kaiser's normalisation. `auto` is on for varimax and promax and off for the rest, as in R."""
    scores: Literal["regression", "bartlett", "ten_berge"] = "regression"
    """How factor scores are estimated."""

    @cached_property
    def wanted(self) -> bool:
        """For the steps that every count shares, which must not depend on `count` itself."""
        return self.count != 0


class BootstrapSettings(Section):
    resamples: Auto | Annotated[Count, Field(le=100_000)] = "auto"
    """Resamples behind the intervals. 0 skips them; `auto` depends on the table's size alone."""


class FigureSettings(Section):
    color_by: str | None = "auto"
    """The supplementary column that colours the scores, or `null` for none."""


class ComputeSettings(Section):
    memory: Auto | ByteSize = "auto"
    """The memory that a run may take, such as `1GB`. A table that does not fit is streamed. `auto`
    is half of the machine's or the container's."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers pass over Parquet parts. It is not written
    into the results."""


class OutputSettings(Section):
    folder: Path | None = None
    """Where the results go. `--out` overrides it; without either, `results` in the current
    directory."""
    tables: Literal["csv", "parquet"] = "csv"
    """The format of the result tables."""


class Settings(Section):
    title: str | None = None
    """The report's heading."""
    seed: Count = 0
    """The source of every random draw."""
    data: DataSettings
    preprocess: PreprocessSettings = Field(default_factory=PreprocessSettings)
    pca: PCASettings = Field(default_factory=PCASettings)
    outliers: OutlierSettings = Field(default_factory=OutlierSettings)
    factors: FactorSettings = Field(default_factory=FactorSettings)
    bootstrap: BootstrapSettings = Field(default_factory=BootstrapSettings)
    figures: FigureSettings = Field(default_factory=FigureSettings)
    sweep: dict[str, Annotated[list[Any], BeforeValidator(_as_list)]] = Field(default_factory=dict)
    """Dotted keys, each with a list of values. Every combination runs beside the main analysis."""
    compute: ComputeSettings = Field(default_factory=ComputeSettings)
    output: OutputSettings = Field(default_factory=OutputSettings)
