"""Purkait, Kumar and Chanda: writers told apart by how they write the same words."""
