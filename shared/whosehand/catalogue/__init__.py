"""The only SQL: one code path for SQLite and PostgreSQL. Functions take a connection from `Catalogue`."""
