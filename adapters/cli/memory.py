"""`baton memory`."""

from cyclopts import App

app = App(name="memory", help="List or change what Baton remembers.")
