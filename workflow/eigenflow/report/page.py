"""Fill the page's template. The page holds all that it needs, and may ask for nothing else."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from eigenflow.report.blocks import Answer, Explorer, Section

BOKEH_BUNDLES = ("bokeh.min.js", "bokeh-api.min.js")


def render_page(title: str, answers: Sequence[Answer], sections: Sequence[Section]) -> str:
    explores = any(isinstance(block, Explorer) for each in sections for block in each.blocks)
    scripts = [*_bokeh(), _asset("explorer.js")] if explores else []
    environment = Environment(
        loader=PackageLoader("eigenflow.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment.get_template("page.html").render(
        title=title,
        answers=answers,
        sections=sections,
        policy=_policy(scripts),
        style=Markup(_asset("page.css")),
        scripts=map(Markup, scripts),
    )


def _policy(scripts: Sequence[str]) -> str:
    """Forbid every request, and every script but these."""
    digests = (base64.b64encode(hashlib.sha256(each.encode()).digest()) for each in scripts)
    allowed = " ".join(f"'sha256-{digest.decode()}'" for digest in digests) or "'none'"
    return (
        f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src {allowed}; "
        "base-uri 'none'; form-action 'none'"
    )


def _asset(name: str) -> str:
    return (files("eigenflow.report") / "templates" / name).read_text(encoding="utf-8")


def _bokeh() -> list[str]:
    """BokehJS, which starts with its licence notice. Importing bokeh would be slow."""
    spec = find_spec("bokeh")
    assert spec is not None and spec.origin is not None  # noqa: PT018
    folder = Path(spec.origin).parent / "server" / "static" / "js"
    return [(folder / name).read_text(encoding="utf-8") for name in BOKEH_BUNDLES]
