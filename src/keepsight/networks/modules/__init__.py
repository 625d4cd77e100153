"""The networks' one definition. Only `device="cuda"`, the export script and tests import it."""
