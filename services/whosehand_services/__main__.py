"""`python -m whosehand_services` is the `whosehand` command."""

from whosehand_services.cli import main

main()
