"""What tests share: tables to analyse, and a way to run steps without Snakemake."""

import json
import os
from importlib import import_module
from pathlib import Path

import numpy as np
import polars as pl
from sklearn import datasets

from eigenflow.config import Settings
from eigenflow.nested import merged
from eigenflow.scratch import spilling_to
from eigenflow.stages import STEPS, ancestors
from eigenflow.store.store import Store

ROOT = Path(__file__).parents[1]
SHARED = Path(os.environ.get("EIGENFLOW_SHARED", ROOT.parent / "shared"))


def reference_data(name):
    return SHARED / "reference" / "data" / f"{name}.csv"


def reference_values(name):
    return json.loads((SHARED / "reference" / "expected" / f"{name}.json").read_bytes())


def bundled(name):
    """One of scikit-learn's tables (iris, wine, breast_cancer), with its class as `group`."""
    bunch = getattr(datasets, f"load_{name}")()
    frame = pl.DataFrame(bunch.data, schema=list(map(str, bunch.feature_names)), orient="row")
    return frame.with_columns(group=pl.Series(bunch.target_names[bunch.target].tolist()))


def planted(rows, columns, rank=3, seed=0):
    """`rank` components of falling strength over unit noise."""
    rng = np.random.default_rng(seed)
    axes = rng.normal(size=(rank, columns)) * np.linspace(2, 1, rank)[:, None]
    return rng.normal(size=(rows, rank)) @ axes + rng.normal(size=(rows, columns))


def with_gaps(values, share, seed=1):
    return np.where(np.random.default_rng(seed).random(values.shape) < share, np.nan, values)


def counts(rows, columns, groups=4, seed=0):
    """Mostly zeros. Row i belongs to group i % groups, which favours its own columns."""
    rng = np.random.default_rng(seed)
    rates = rng.lognormal(-3.2, 1.5, (groups, columns))
    rates[:, 0] = 8  # so that no row is empty
    return rng.poisson(rates[np.arange(rows) % groups]).astype(float)


def with_spectrum(rows, eigenvalues, seed=0):
    """A centred table whose covariance matrix has exactly these eigenvalues."""
    rng, columns = np.random.default_rng(seed), len(eigenvalues)
    left = np.linalg.qr(np.column_stack([np.ones(rows), rng.normal(size=(rows, columns))]))[0]
    right = np.linalg.qr(rng.normal(size=(columns, columns)))[0]
    return left[:, 1:] * np.sqrt(eigenvalues * (rows - 1)) @ right


def lapack_pca(values, center=True, scale=False, weights=None):
    """Eigenvalues, axes and scores by the textbook route."""
    shares = np.ones(len(values)) if weights is None else weights / weights.mean()
    centred = values - np.average(values, axis=0, weights=shares)
    spread = np.sqrt(shares @ centred**2 / (len(values) - 1)) if scale else 1
    table = (centred if center else values) / spread
    _, singular_values, axes = np.linalg.svd(table * np.sqrt(shares)[:, None], full_matrices=False)
    return singular_values**2 / (len(values) - 1), axes.T, table @ axes.T


def same_signs(found, expected):
    """Turn each column of `found` the way of its column in `expected`."""
    return found * np.sign((np.asarray(found) * expected).sum(axis=0))


def run_steps(folder, data, *targets, **sections):
    """Run the target steps and those before them, and return a store that sees them all.

    `data` is a frame or a path. `sections` are settings; `data_settings` is the `data` section.
    """
    if isinstance(data, pl.DataFrame):
        data.write_csv(folder / "data.csv")
        data = folder / "data.csv"
    sections["data"] = sections.pop("data_settings", {})
    settings = Settings.model_validate(merged(sections, {"data": {"path": data}}))
    needed = {step for target in targets for step in [*ancestors(target), target]}
    folders = {step: folder / "work" / step for step in STEPS if step in needed}
    for step, own in folders.items():
        own.mkdir(parents=True)
        store = Store(own, [folders[earlier] for earlier in ancestors(step)])
        with spilling_to(own / "scratch"):
            import_module(f"eigenflow.steps.{step}").run(settings.only(STEPS[step].reads), store)
    *upstream, last = folders.values()
    return Store(last, upstream)
