"""The `eigenflow` command."""

import atexit
import gc
from pathlib import Path
from typing import Annotated

import typer

from eigenflow import __version__
from eigenflow.config_file import load_settings, parse_assignments
from eigenflow.errors import CheckError, InputError
from eigenflow.findings import counted, quoted
from eigenflow.running import terminal
from eigenflow.running.launch import run_workflow
from eigenflow.stages import STAGES

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Change a setting: a dotted key, a YAML value."
    ),
]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"eigenflow {__version__}")
        raise typer.Exit


@app.callback()
def eigenflow(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Turn a table into a checked PCA, a factor analysis and a report that anyone can reproduce.

    Start with `eigenflow run data.csv`, and open results/report.html.

    Exit status: 0 done; 2 the input or the settings are wrong; 1 anything else.
    """


@app.command()
def run(
    source: Annotated[
        Path,
        typer.Argument(metavar="DATA|CONFIG.yaml", help="A table, or a config that names one."),
    ],
    snakemake_arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[-- SNAKEMAKE ARGS]", help="Passed on to Snakemake."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The output folder.  [default: results]")
    ] = None,
    assignments: Assignments = None,
    until: Annotated[
        str, typer.Option(metavar="STEP", help=f"Stop after: {', '.join(STAGES)}.")
    ] = STAGES[-1],
    cores: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Cores to use.  [default: all]")
    ] = None,
) -> None:
    """Analyse a table. Only the steps that a change affects are run again.

    \b
    Examples:
      eigenflow run data.csv
      eigenflow run survey.xlsx --set data.variables=A1:O5 --set factors.count=5
      eigenflow run config.yaml --out study --until pca
      eigenflow run config.yaml -- --executor slurm --jobs 20
    """
    extra = snakemake_arguments or []
    if not extra:
        terminal.stop_at_once_on_interrupt()
    with terminal.explaining_errors():
        if extra and not extra[0].startswith("-"):
            raise InputError(
                f"One table or config is expected, but {quoted(extra[0])} is a second.",
                remedy="For a table in parts, put the pattern in quotes: 'part*.csv'",
            )
        settings = load_settings(source, parse_assignments(assignments or []), out)
        terminal.show_outcome(run_workflow(settings, until, cores, extra))


@app.command()
def init(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A table.")],
    assignments: Assignments = None,
) -> None:
    """Write a commented config.yaml here, with the roles that were detected.

    \b
    Examples:
      eigenflow init survey.xlsx
      eigenflow init counts.txt --set data.variables_in=rows
    """
    from eigenflow.readers.starter import starter_config

    config = Path("config.yaml")
    with terminal.explaining_errors():
        if config.exists() or config.is_symlink():
            raise InputError(
                "There is a config.yaml here already.",
                remedy="Edit it, move it, or run this command in another folder.",
            )
        text = starter_config(load_settings(data, parse_assignments(assignments or [])), Path())
        with config.open("x", encoding="utf-8") as file:
            file.write(text)
        terminal.say("Wrote config.yaml. Look it over, then: eigenflow run config.yaml")


@app.command()
def verify(
    results: Annotated[Path, typer.Argument(metavar="RESULTS", help="The output folder of a run.")],
    data: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Where the data are now: the file, or its folder."),
    ] = None,
) -> None:
    """Run a stored study again in a scratch folder, and compare it file by file.

    \b
    Examples:
      eigenflow verify results
      eigenflow verify received/results --data received/survey.csv
    """
    from eigenflow.running.verify import verify

    with terminal.explaining_errors():
        verification = verify(results, data)
        for each in verification.verdicts:
            terminal.say(f"{each.state:<10} {each.file}{each.detail and f'  ({each.detail})'}")
        for change in verification.changes:
            terminal.say(change, "note")
        if different := verification.different:
            raise CheckError(f"Not verified: {counted(len(different), 'file')} did not reproduce.")
        terminal.say("Verified: every table follows from the data and the settings.")


@app.command()
def project(
    results: Annotated[Path, typer.Argument(metavar="RESULTS", help="The output folder of a run.")],
    new_data: Annotated[
        Path, typer.Argument(metavar="NEW_DATA", help="A table with the model's columns.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .csv or .parquet file to write.")],
    assignments: Assignments = None,
) -> None:
    """Score new rows with a stored model, and flag those that are unlike the fitted ones.

    \b
    Examples:
      eigenflow project results next_week.csv --out screened.csv
      eigenflow project results lab.xlsx --set data.sheet=May --out may.csv
    """
    from eigenflow.running.project import project_file

    with terminal.explaining_errors():
        found = project_file(results, new_data, out, parse_assignments(assignments or []))
        for finding in found.findings:
            terminal.say(finding.message, finding.level)
        terminal.say(f"Scored {counted(found.table.height, 'row')}: {out}")


def main() -> None:
    # Imports make millions of objects that are never garbage. Searching them, while loading and
    # again at the exit, would take a fifth of a small run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    app(prog_name="eigenflow")
