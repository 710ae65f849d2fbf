"""A Debian guest under qemu, in which the kernel and systemd are the judges."""
