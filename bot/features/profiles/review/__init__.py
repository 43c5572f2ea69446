"""The quarterly review, in which a person confirms or drops their entries."""
