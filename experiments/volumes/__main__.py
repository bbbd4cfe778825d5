from pathlib import Path

from experiments.harness import Study
from experiments.volumes.figure import draw
from experiments.volumes.measuring import measure
from experiments.volumes.summary import summarise

STUDY = Study(Path(__file__).parent, ("estimates", "subsets"), measure, summarise, draw)

if __name__ == "__main__":
    STUDY.main()
