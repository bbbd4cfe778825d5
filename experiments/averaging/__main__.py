from pathlib import Path

from experiments.averaging.figure import draw
from experiments.averaging.measuring import measure
from experiments.averaging.summary import summarise
from experiments.harness import Study

STUDY = Study(Path(__file__).parent, ("errors",), measure, summarise, draw)

if __name__ == "__main__":
    STUDY.main()
