"""Runs the migrations on the connection that `Catalogue.migrate` hands over."""

from alembic import context

from whosehand.catalogue import pages, searching, standing

connection = context.config.attributes["connection"]
context.configure(connection=connection, render_as_batch=True)
before = context.get_context().get_current_revision()
context.run_migrations()
if before not in (None, context.get_context().get_current_revision()):
    pages.rebuild(connection)
    searching.rebuild(connection)
    standing.rebuild(connection)
