import re

import mcroc
from docs.build_api import PAGE, build


def test_the_page_is_that_of_the_docstrings():
    assert PAGE.read_text("utf-8") == build(), "Run `python docs/build_api.py`."


def test_every_public_name_has_an_entry_and_every_link_a_target():
    page = build()
    headings = re.findall(r"^### (.*)", page, flags=re.MULTILINE)
    assert set(mcroc.__all__) <= {heading.split("`")[1] for heading in headings}
    anchors = [heading.replace("`", "").replace(" ", "-").lower() for heading in headings]
    assert len(set(anchors)) == len(anchors)
    assert set(re.findall(r"\]\(#(.*?)\)", page)) <= set(anchors)
