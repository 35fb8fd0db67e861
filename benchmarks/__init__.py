"""Our speed beside that of other tools."""
