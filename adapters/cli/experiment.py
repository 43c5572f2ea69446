"""`baton experiment`."""

from cyclopts import App

app = App(name="experiment", help="Test whether guidance and context refresh help.")
