"""An export's format, and reading one back."""
