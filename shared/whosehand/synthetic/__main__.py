"""`python -m whosehand.synthetic FOLDER` writes the example pages."""

import argparse
from pathlib import Path

from whosehand.synthetic.examples import write_examples

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m whosehand.synthetic", description="Write the example pages.")
    parser.add_argument("folder", type=Path, help="where to put known/ and questioned/")
    write_examples(parser.parse_args().folder)
