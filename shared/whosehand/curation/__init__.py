"""What people do to an archive between jobs: decide, undo, erase and audit."""
