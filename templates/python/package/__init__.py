"""The modules that every wheel has. Its own __init__.py comes from package.py.m4."""
