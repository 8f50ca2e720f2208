"""Markdown tables, as docs/validation.md has them."""

import re


def print_table(rows: list[dict[str, str]]) -> None:
    """The first row's keys are the headings."""
    lines = ["| " + " | ".join(cells) + " |" for cells in (list(rows[0]), *(list(row.values()) for row in rows))]
    lines.insert(1, "|---|" + "--:|" * (len(rows[0]) - 1))
    print(re.sub(r"(?<=\de-)0", "", "\n".join(lines)), end="\n\n", flush=True)
