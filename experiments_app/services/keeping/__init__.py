"""What is kept and what is removed: bundles, backups, upgrades, archiving, deletion and erasure."""
