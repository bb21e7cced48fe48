"""Add tokens where the premium is highest, and keep the old model valid."""
