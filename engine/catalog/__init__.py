"""The SQL files: their headers and what each reads."""
