"""The text summary, HTML report and output tables of a fit."""
