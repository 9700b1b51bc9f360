"""Write the synthetic data of the three studies: `python examples/make_data.py [FOLDER]`."""

import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl


def questionnaire(folder: Path) -> None:
    """Five correlated traits with five items each: Q1, Q6, ... on the first, Q2, Q7, ... next."""
    rng, people, items = np.random.default_rng(1), 500, 25
    traits = rng.multivariate_normal(
        np.zeros(5), 0.75 * np.eye(5) + 0.25, people, method="cholesky"
    )
    loadings = rng.uniform(0.58, 0.8, items)
    loadings[np.array([3, 7, 11, 14, 20, 22]) - 1] *= -1  # reverse-keyed
    noise = rng.normal(size=(people, items)) * np.sqrt(1 - loadings**2)
    leaning = traits[:, np.arange(items) % 5] * loadings + noise + rng.uniform(-0.4, 0.4, items)
    answers = 1.0 + np.digitize(leaning, [-1.3, -0.5, 0.4, 1.2])
    chance = rng.random(answers.shape)
    answers[chance < 0.03] = np.nan  # skipped
    answers[chance < 0.01] = -99  # "prefer not to say"
    frame = pl.DataFrame(
        {
            "respondent": [f"R{number:03}" for number in range(1, people + 1)],
            "age": np.clip(42 + 5 * traits[:, 0] + rng.normal(0, 10, people), 18, 80).astype(int),
            "mode": rng.choice(["online", "paper"], people).tolist(),
            **{f"Q{item + 1}": answers[:, item] for item in range(items)},
        },
        nan_to_null=True,
    )
    frame.cast({pl.Float64: pl.Int64}).write_csv(folder / "responses.csv")


def rnaseq(folder: Path) -> None:
    """Two batches that differ more than the treatments do, and one degraded sample, S17."""
    rng, genes, samples = np.random.default_rng(2), 1500, 24
    batch, treated = np.arange(samples) // 12, np.arange(samples) % 2

    def effect(share: float, size: float) -> np.ndarray:
        return rng.normal(0, size, (genes, 1)) * (rng.random((genes, 1)) < share)

    logs = rng.normal(5.5, 1.2, (genes, 1)) + effect(0.4, 0.8) * batch + effect(0.15, 0.9) * treated
    logs += effect(0.3, 0.8) * (np.arange(samples) == 16)
    means = np.exp(logs) * rng.uniform(0.6, 1.6, samples)  # Libraries differ in depth.
    counts = rng.negative_binomial(20, 20 / (20 + means))
    names = [f"S{number:02}" for number in range(1, samples + 1)]
    table = {"gene": [f"G{number:04}" for number in range(1, genes + 1)]}
    table |= dict(zip(names, counts.T, strict=True))
    pl.DataFrame(table).write_csv(folder / "counts.tsv", separator="\t")
    sheet = {
        "sample": names,
        "batch": np.array(["March", "June"])[batch].tolist(),
        "treatment": np.array(["control", "drug"])[treated].tolist(),
    }
    pl.DataFrame(sheet)[rng.permutation(samples)].write_csv(folder / "samples.csv")


# Each measurement's mean, its standard deviation, its decimals, and its loadings on the two things
# that vary in good production: the share of solids, and how far the reaction went.
MEASUREMENTS = {
    "Dichte": (1.184, 0.012, 4, 0.96, 0.05),
    "Viskosität": (840, 45, 1, 0.9, 0.35),
    "Feststoffgehalt": (48.5, 1.1, 2, 0.97, 0.0),
    "Brechungsindex": (1.4412, 0.0021, 4, 0.95, -0.1),
    "pH-Wert": (7.6, 0.22, 2, 0.05, -0.96),
    "Säurezahl": (12.4, 0.9, 2, 0.1, 0.96),
    "Leitfähigkeit": (2.35, 0.16, 3, 0.45, 0.85),
    "Trübung": (18, 2.4, 1, -0.3, 0.9),
}


def laboratory(folder: Path) -> None:
    """Good batches, then a week in which B-127 is too viscous for its other values."""
    rng, good, new, monday = np.random.default_rng(3), 120, 10, date(2025, 1, 6)
    mean, sd, decimals, *loadings = np.array(list(MEASUREMENTS.values())).T
    process = rng.normal(size=(good + new, 2))
    process[126] = -0.8, -0.3
    noise = rng.normal(size=(good + new, len(mean))) * np.sqrt(1 - np.square(loadings).sum(axis=0))
    values = process @ loadings + noise
    values[126, 1] += 2.2  # It stays well inside the range of the good batches.
    lines = [
        ";".join(
            [
                f"B-{number + 1:03}",
                f"{monday + timedelta(weeks=number // 10, days=number % 10 // 2):%d.%m.%Y}",
                f"Linie {number % 2 + 1}",
                *(f"{x:.{n:.0f}f}".replace(".", ",") for x, n in zip(row, decimals, strict=True)),
            ]
        )
        for number, row in enumerate(mean + sd * values)
    ]
    header = [
        "Prüfprotokoll Dispersion",
        "",
        ";".join(["Charge", "Datum", "Anlage", *MEASUREMENTS]),
    ]
    for name, rows in {"gute_chargen": lines[:good], "neue_woche": lines[good:]}.items():
        # As a German Excel saves it.
        (folder / f"{name}.csv").write_bytes("\r\n".join([*header, *rows, ""]).encode("cp1252"))


if __name__ == "__main__":
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    for study in (questionnaire, rnaseq, laboratory):
        (root / study.__name__).mkdir(parents=True, exist_ok=True)
        study(root / study.__name__)
