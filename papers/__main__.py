import argparse
from collections.abc import Sequence
from pathlib import Path

from papers import breast_cancer_tutorial, zhang_jiang_luo_2007
from papers.paper import HERE

PAPERS = (zhang_jiang_luo_2007.PAPER, breast_cancer_tutorial.PAPER)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m papers", description="Regenerate every figure and table.")
    parser.add_argument("--out", type=Path, default=HERE, help="by default, in place")
    out = parser.parse_args(arguments).out
    for paper in PAPERS:
        paper.write(out / paper.name)
        print(out / paper.name)


if __name__ == "__main__":
    main()
