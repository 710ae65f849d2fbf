"""What ZooKeeper holds, and what a migration makes of it."""
