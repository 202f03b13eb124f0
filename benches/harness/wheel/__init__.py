"""The suites that time the installed Python package."""
