"""Write the pages that the code defines. A test fails when one of them is out of date."""

import json
import re
from itertools import groupby
from pathlib import Path

from eigenflow.config import Settings
from eigenflow.config_schema import documented_keys
from eigenflow.stages import STEPS, ancestors
from eigenflow.store.layout import TABLES

DOCS = Path(__file__).parent


def settings_tables():
    lines = []
    keys = documented_keys().items()
    for section, entries in groupby(keys, lambda entry: entry[0].rpartition(".")[0] or entry[0]):
        if section != "seed":
            heading = "General" if section == "title" else section
            lines += [
                "",
                f"## {heading}",
                "",
                "| Key | Default | Takes | Meaning |",
                "|---" * 4 + "|",
            ]
        for name, key in entries:
            default = json.dumps(key.default).strip('"')
            allowed = key.allowed.replace(" | ", "; ")
            shown = "required" if key.required else f"`{default}`"
            lines.append(f"| `{name}` | {shown} | {allowed} | {key.meaning} |")
    return lines[1:]


def table_list():
    rows = [f"| `{name}.csv` | {meaning} |" for name, meaning in TABLES.items()]
    return ["| Table | Holds |", "|---|---|", *rows]


def rule_graph():
    edges = [
        f"    {earlier} --> {name}"
        for name, step in STEPS.items()
        for earlier in step.after
        if not any(earlier in ancestors(other) for other in step.after)
    ]
    return ["```mermaid", "flowchart TD", *edges, "    report --> publish", "```"]


def pages():
    """Each file's right content. In a page, only what lies between the two marks is replaced."""
    contents = {"settings.schema.json": json.dumps(Settings.model_json_schema(), indent=2) + "\n"}
    parts = {
        "settings.md": settings_tables,
        "outputs.md": table_list,
        "architecture.md": rule_graph,
    }
    for name, lines in parts.items():
        before, _, after = re.split(
            r"(?<=<!-- generated -->\n)(.*)(?=<!-- end -->)",
            (DOCS / name).read_text(encoding="utf-8"),
            flags=re.DOTALL,
        )
        contents[name] = before + "\n".join(lines()) + "\n" + after
    return {DOCS / name: content for name, content in contents.items()}


if __name__ == "__main__":
    for path, content in pages().items():
        path.write_text(content, encoding="utf-8")
