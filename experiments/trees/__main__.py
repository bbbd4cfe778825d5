from pathlib import Path

from experiments.harness import Study
from experiments.trees.figure import draw
from experiments.trees.measuring import measure
from experiments.trees.summary import summarise

STUDY = Study(Path(__file__).parent, ("values", "bayes_against_trees"), measure, summarise, draw)

if __name__ == "__main__":
    STUDY.main()
