"""What people touch: participant pages, the store, the monitor and the command line."""
