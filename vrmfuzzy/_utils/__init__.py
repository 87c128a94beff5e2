"""Internal helpers: threads, progress, atomic writes, text formatting and array statistics."""
