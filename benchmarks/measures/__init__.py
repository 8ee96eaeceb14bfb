"""What is asked of each peer. Each module has one `base.Measure`; `__main__` lists them."""
