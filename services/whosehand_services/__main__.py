"""`python -m whosehand_services` is the `whosehand` command."""

from whosehand_services.cli import main

if __name__ == "__main__":  # a spawned worker process imports this too
    main()
