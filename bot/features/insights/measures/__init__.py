"""The sections of a report and their statistics. They need NumPy and SciPy, so `analyse` loads them late."""
