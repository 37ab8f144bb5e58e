"""Holds all the SQL, which is the same for SQLite and PostgreSQL. Functions take a connection from `Catalogue`."""
