"""How an experiment is run, kept and shown: sweeps, stored runs, tables and progress."""
