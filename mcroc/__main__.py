"""`python -m mcroc`."""

from mcroc.cli import app

if __name__ == "__main__":
    app(prog_name="mcroc")
