"""`python -m bpe_toolkit` is `bpe`."""

from bpe_toolkit.cli import main

if __name__ == "__main__":
    main()
