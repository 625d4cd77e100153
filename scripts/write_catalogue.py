"""Writes docs/catalogue.md from the recipes. A test fails while it is out of date."""

from collections import Counter
from pathlib import Path

from keepsight.catalog import find_recipe, list_trackers
from keepsight.cli.listing import HEADINGS

PAGE = Path(__file__).parents[1] / "docs/catalogue.md"
INTRODUCTION = """# Catalogue

Every tracker, as `keepsight list NAME` describes it. [Choosing a tracker](choosing.md) compares them.
`python scripts/write_catalogue.py` writes this page from the recipes."""
COMMON = 4  # trackers: what so many share is said once, before them


def lines():
    yield INTRODUCTION
    for kind, heading in HEADINGS.items():
        recipes = [find_recipe(name) for name in list_trackers(kind)]
        departures = _common(each for recipe in recipes for each in recipe.departures)
        yield f"\n## {heading}\n"
        yield ", ".join(f"[`{recipe.name}`](#{recipe.name})" for recipe in recipes)
        yield from _meanings(recipes)
        yield "\nShared departures from the papers:\n"
        yield from (f"{number}. {each}" for number, each in enumerate(departures, 1))
        for recipe in recipes:
            yield from _entry(recipe, departures)


def _common(items):
    return [item for item, count in Counter(items).items() if count >= COMMON]


def _meanings(recipes):
    users = {}
    for recipe in recipes:
        for setting in recipe.settings.values():
            users.setdefault(setting.name, {}).setdefault(setting.about.text, []).append(f"`{recipe.name}`")
    yield "\n| Setting | Meaning |\n|---|---|"
    for name, meanings in sorted(users.items()):
        usual, *others = sorted(meanings, key=lambda text: -len(meanings[text]))
        exceptions = "".join(f". For {', '.join(meanings[text])}: {text}" for text in others)
        yield f"| `{name}` | {usual}{exceptions} |"


def _entry(recipe, common):
    yield f"\n### {recipe.name}\n\n{recipe.summary}\n"
    if recipe.paper:
        yield f"- Paper: {recipe.paper}"
    yield f"- Sensors: {', '.join(recipe.sensors) or 'any that gives boxes'}"
    if recipe.weights:
        yield f"- Weights: {recipe.weights}"
    yield f"- Defaults: {', '.join(f'`{each.name}={each.default!r}`' for each in recipe.settings.values())}"
    if recipe.departures:
        yield "- Departures:"
        yield from (f"  - {each}" for each in recipe.departures if each not in common)
        if shared := [str(number) for number, each in enumerate(common, 1) if each in recipe.departures]:
            yield f"  - Shared: {', '.join(shared)}"


def page():
    return "\n".join(lines()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
