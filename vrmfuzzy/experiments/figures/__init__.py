"""The figures of single runs and of studies. `saving.save_figure` selects one and writes it."""
