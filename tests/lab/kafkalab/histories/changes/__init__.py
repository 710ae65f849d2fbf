"""Histories in which the hardware changes: disks, brokers and controllers come and go for good."""
