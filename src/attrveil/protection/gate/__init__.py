"""The gate that every release passes.

`evidence` samples it, `attack` tries it, `verdict` decides.
"""
