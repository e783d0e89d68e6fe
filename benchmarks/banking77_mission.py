"""One whole mission on Banking77, in which the chosen vendor degrades and a runner-up finishes.

The work is `test.csv` with its labels removed, and the file that comes back is graded against
them. Both vendors are the sandbox's real classifiers, paid over x402. PolyAI labelled the data
(CC BY 4.0). PROCUREGRAPH_BANKING77 names the folder that holds it.
"""

import json
import os
import tempfile
from pathlib import Path

from benchmarks.banking77 import read
from benchmarks.support.figures import print_table, print_target
from procuregraph_shared.domain.money import format_dollars, parse_dollars
from tests.support.commands import User

SENTENCE = "Label these banking questions by intent, at least 85% right, for under $20"
DEGRADES_AFTER = 1800


def main(data: Path, folder: Path) -> None:
    user, work = User(folder, folder / "home", ["--sandbox"]), read(data / "test.csv")
    user.write("known.csv", ["text", "label"], read(data / "train.csv"))
    user.write("work.csv", ["text"], ([text] for text, _ in work))
    with user.up():
        terms = {"strength": "best"}
        user.vendor({"degrades_after": DEGRADES_AFTER}, id="fadewell", price="0.001", **terms)
        user.vendor(id="steady", price="0.002", **terms)
        before = user.wallet()
        files = ("--data", "work.csv", "--answer-key", "known.csv", "--out", "labelled.csv")
        flags = ("--providers", "providers.toml", "--fallback", "--details", "--yes", "--json")
        said = user.run("buy", SENTENCE, *files, *flags)
        paid, missions = before - user.wallet(), user.json("missions", "list")
        problems = user.json("audit")["problems"]
    print(said.stderr)
    mission, rows = json.loads(said.stdout), user.read("labelled.csv")

    right = [row["label"] == label for row, (_, label) in zip(rows, work, strict=True)]

    def share_from(source: str) -> str:
        marks = [
            mark for mark, row in zip(right, rows, strict=True) if row["label_source"] == source
        ]
        return f"{sum(marks) / len(marks):.1%}" if marks else ""

    sources = [
        [s["source"], s["rows"], s["cost"], share_from(s["source"])] for s in mission["sources"]
    ]
    print_table(["Source", "Rows", "Cost, $", "Truly right"], sources)
    quality, true_bp = mission["quality"], 10_000 * sum(right) / len(right)
    low, high = quality["low_bp"], quality["high_bp"]
    providers = {tranche["provider"] for tranche in mission["tranches"]}
    print_target(
        "one mission, with two providers",
        f"{len(missions)}, with {len(providers)}",
        met=(len(missions), len(providers)) == (1, 2),
    )
    print_target(
        "the file lies within the verdict's interval",
        f"{true_bp / 100:.1f}%, in {low / 100:.1f}% to {high / 100:.1f}%",
        met=low <= true_bp <= high,
    )
    print_target(
        "the chain equals the books",
        f"${format_dollars(paid)} and ${mission['spent']}",
        met=paid == parse_dollars(mission["spent"]) and not problems,
    )


if __name__ == "__main__":
    if data := os.environ.get("PROCUREGRAPH_BANKING77"):
        with tempfile.TemporaryDirectory() as folder:
            main(Path(data), Path(folder))
    else:
        print("Skipped: set PROCUREGRAPH_BANKING77 to a folder with train.csv and test.csv.")
