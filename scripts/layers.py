"""Check the sources' includes against the table of folders in docs/architecture.md."""

import graphlib
import re
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def allowed_uses() -> dict[str, set[str]]:
    page = (ROOT / "docs/architecture.md").read_text()
    table = page[page.index("| Folder | Job | May use |"):].split("\n\n")[0]
    rows = re.findall(r"^\| `(\w+)/` \|.*\|(.*)\|$", table, re.MULTILINE)
    return {folder: {folder, *re.findall(r"\w+", uses)} for folder, uses in rows}


def includes(source: Path) -> list[Path]:
    """The private headers that a source includes, relative to the root."""
    names = re.findall(r'^#include "(\w+/.+)"', source.read_text(), re.MULTILINE)
    return [Path(name) for name in names]


def main() -> None:
    faults = []
    uses: dict[Path, set[Path]] = defaultdict(set)
    for folder, allowed in allowed_uses().items():
        for source in (ROOT / folder).rglob("*"):
            if source.suffix not in (".c", ".h", ".cu"):
                continue
            name = source.relative_to(ROOT)
            for header in includes(source):
                if header.parts[0] not in allowed:
                    faults.append(f"{name}: {folder}/ may not use {header}")
                # A folder and those inside it are one unit, such as io/ and its readers.
                if not (name.is_relative_to(header.parent) or header.is_relative_to(name.parent)):
                    uses[name.parent].add(header.parent)
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as cycle:
        faults.append("folders include each other: " + " <- ".join(map(str, cycle.args[1])))
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
