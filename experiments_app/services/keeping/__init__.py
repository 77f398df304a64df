"""What is kept and what is removed: bundles, backups, archiving, deletion and erasure."""
