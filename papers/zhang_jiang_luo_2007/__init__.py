"""Zhang, Jiang and Luo (2007), "Application of ROC analysis in machine learning"."""

from papers.paper import Paper
from papers.zhang_jiang_luo_2007 import described, numbered, tables

PAPER = Paper("zhang_jiang_luo_2007", [*numbered.FIGURES, *described.FIGURES], tables.TABLES)
