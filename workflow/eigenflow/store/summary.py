"""summary.json: the headline numbers, with the documented keys first and in a fixed order."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

FORMAT = 1
ORDER = {
    "data": ("rows", "rows_used", "variables", "supplementary", "excluded"),
    "pca": ("solver", "retained", "total_variance", "retained_variance", "lost_variance"),
    "comparison": ("agrees", "scope"),
    "retention": ("components", "factors"),
    "factors": (
        *("count", "method", "rotation", "kmo", "objective", "chisq", "dof", "p"),
        *("rmsea", "tli", "bic", "rmsr", "heywood"),
    ),
}


def summary_json(summary: Mapping[str, Any]) -> bytes:
    content = {"format": FORMAT, **dict.fromkeys(ORDER), **summary}
    for section, keys in ORDER.items():
        if content[section] is not None:
            content[section] = _leading(content[section], keys)
    content["findings"] = content.pop("findings", [])
    return f"{json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)}\n".encode()


def _leading(section: Mapping[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    return {key: section[key] for key in (*keys, *section) if key in section}
