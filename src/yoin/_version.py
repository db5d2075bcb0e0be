"""The release's number, where any module can read it without importing the whole package."""

__version__ = "0.4.0"
