from pathlib import Path

from experiments.harness import Study
from experiments.strategies.figure import draw
from experiments.strategies.measuring import measure
from experiments.strategies.summary import summarise

STUDY = Study(Path(__file__).parent, ("values", "disputes", "mixes"), measure, summarise, draw)

if __name__ == "__main__":
    STUDY.main()
