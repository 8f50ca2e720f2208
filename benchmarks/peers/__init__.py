"""What benchmarks/calculix.py needs to give one problem to tetfem and to its peers."""
