"""The ways in and out. They translate, and decide nothing."""
