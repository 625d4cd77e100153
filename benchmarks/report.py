"""Printing results as Markdown."""


def print_table(title, header, rows, end="\n"):
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print_row(row)
    print(end=end, flush=True)


def print_row(row):
    cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
    print(f"| {' | '.join(cells)} |", flush=True)
